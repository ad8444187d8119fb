---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: End the cluster
      ansible.builtin.command: "{{ ansible_playbook_python }} -m tests.lab down"
      changed_when: true

    - name: Remove the output folder
      ansible.builtin.file:
        path: "{{ berth_output_dir }}"
        state: absent
