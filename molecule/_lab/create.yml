---
- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start a cluster of two nodes
      ansible.builtin.command: "{{ ansible_playbook_python }} -m tests.lab up"
      changed_when: true
