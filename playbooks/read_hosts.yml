---
# The first half of preflight, install, uninstall and audit.
- name: Find the hosts to read
  hosts: "{{ lookup('berth.openshift.controller') }}"
  gather_facts: false
  tasks:
    - name: Find the hosts to read
      ansible.builtin.import_role:
        name: berth.openshift.preflight
        tasks_from: survey

- name: Read the hosts
  hosts: "{{ hostvars.localhost.__preflight_survey.hosts | default([]) or '!all' }}"
  gather_facts: false
  tasks:
    - name: Read the hosts
      ansible.builtin.import_role:
        name: berth.openshift.preflight
        tasks_from: probe
