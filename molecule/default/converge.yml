---
- name: Plan
  ansible.builtin.import_playbook: berth.openshift.plan
