---
- name: Clean up
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the output folder
      ansible.builtin.file:
        path: "{{ berth_output_dir }}"
        state: absent
