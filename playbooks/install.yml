---
# New ports open before the rollout, and old ones close after it. If it fails, the new ones that nothing uses close again.
# With no rollout to do, the play "Check" ends the install, and the nodes are visited once.
- name: Read the hosts
  ansible.builtin.import_playbook: read_hosts.yml
  vars:
    preflight_purpose: install

- name: Check
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check
      ansible.builtin.import_role:
        name: berth.openshift.install
        tasks_from: begin

- name: Prepare the nodes
  hosts: >-
    {{ hostvars.localhost.__install_begun.pending | default(false)
       and hostvars.localhost.__install_begun.preparation | list or '!all' }}
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Prepare the nodes
      ansible.builtin.import_role:
        name: berth.openshift.prepare_nodes
      vars:
        prepare_nodes_work: "{{ hostvars.localhost.__install_begun.preparation[inventory_hostname] }}"
        prepare_nodes_prune: false

- name: Install
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Install
      ansible.builtin.import_role:
        name: berth.openshift.install
      vars:
        __install_has_opened: >-
          {{ __install_begun.preparation | default({}) | map('extract', hostvars, '__preflight_firewall')
             | select('defined') | selectattr('added', 'defined') | selectattr('added') | list | length > 0 }}
      when: __install_begun.pending | default(false)

- name: Close what is no longer used
  hosts: "{{ __install_preparation | list or '!all' }}"
  vars:
    __install_preparation: >-
      {{ hostvars.localhost.__install_result.preparation
         | default(hostvars.localhost.__install_begun.preparation) | default({}) }}
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Close what is no longer used
      ansible.builtin.import_role:
        name: berth.openshift.prepare_nodes
      vars:
        prepare_nodes_work: "{{ __install_preparation[inventory_hostname] }}"
        prepare_nodes_prune: "{{ not __install_has_failed }}"
        __install_has_failed: "{{ hostvars.localhost.__install_result.failure is defined }}"
        __prepare_nodes_close: "{{ __preflight_firewall.added | default([]) if __install_has_failed else [] }}"
        # When this run has changed nothing, the probe has already shown whether there is a port to reserve or release.
        __install_read: "{{ __preflight_probe.ansible_facts.berth_host_ports | default({}) }}"
        __prepare_nodes_may_reserve: >-
          {{ hostvars.localhost.__install_begun.pending | default(false) or not __install_read
             or (__install_read.reserved_ports
                 + prepare_nodes_work.reserve | select('ge', __install_read.local_port_range[0]) | list) | length > 0 }}

- name: Fail, now that the ports are closed
  hosts: "{{ 'localhost' if hostvars.localhost.__install_result.failure is defined else '!all' }}"
  gather_facts: false
  tasks:
    - name: Fail for the errors above
      ansible.builtin.fail:
        msg: "{{ __install_result.failure }}"
