---
- name: Write a configuration with the old servers and the new
  ansible.builtin.import_playbook: berth.openshift.preflight
- name: Load it
  ansible.builtin.import_playbook: reload.yml

- name: Change the shards
  ansible.builtin.import_playbook: berth.openshift.install

- name: Write the final configuration
  ansible.builtin.import_playbook: berth.openshift.preflight
- name: Load it
  ansible.builtin.import_playbook: reload.yml
