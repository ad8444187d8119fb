---
- name: Install
  ansible.builtin.import_playbook: berth.openshift.install
