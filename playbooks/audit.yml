---
# Checks what already runs.
- name: Read the hosts
  ansible.builtin.import_playbook: read_hosts.yml
  vars:
    preflight_purpose: audit

- name: Audit
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Audit
      ansible.builtin.import_role:
        name: berth.openshift.audit
