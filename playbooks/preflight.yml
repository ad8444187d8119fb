---
# Reads hosts and cluster, and writes only the output folder.
- name: Read the hosts
  ansible.builtin.import_playbook: read_hosts.yml
  vars:
    preflight_purpose: preflight

- name: Pre-flight
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Pre-flight
      ansible.builtin.import_role:
        name: berth.openshift.preflight
