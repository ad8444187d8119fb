---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make each change under a stream of requests
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", "{{ playbook_dir }}/changes.py", "{{ berth_output_dir }}"]
      changed_when: true
      register: changes

    - name: Show the requests that failed
      ansible.builtin.debug:
        var: changes.stdout_lines
