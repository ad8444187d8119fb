---
- name: Plan
  hosts: "{{ lookup('berth.openshift.controller') }}"
  gather_facts: false
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: berth.openshift.plan
