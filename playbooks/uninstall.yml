---
# Removes what this inventory installed, and nothing else.
- name: Read the hosts
  ansible.builtin.import_playbook: read_hosts.yml
  vars:
    preflight_purpose: uninstall

- name: Uninstall
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Uninstall
      ansible.builtin.import_role:
        name: berth.openshift.uninstall

- name: Clean the nodes
  hosts: "{{ hostvars.localhost.__uninstall_result.preparation | default({}) | list or '!all' }}"
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Clean the nodes
      ansible.builtin.import_role:
        name: berth.openshift.prepare_nodes
      vars:
        prepare_nodes_work: "{{ hostvars.localhost.__uninstall_result.preparation[inventory_hostname] }}"
        prepare_nodes_prune: true
