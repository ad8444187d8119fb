---
- name: Prepare
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Give one node a firewall, which has to follow the changes
      ansible.builtin.command: "{{ ansible_playbook_python }} -m tests.lab firewall n1 iptables"
      changed_when: true

- name: Install
  ansible.builtin.import_playbook: berth.openshift.install
