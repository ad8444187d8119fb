---
# New ports open before the rollout, and old ones close after it.
- name: Read the hosts
  ansible.builtin.import_playbook: read_hosts.yml
  vars:
    preflight_purpose: install

- name: Plan the work on the nodes
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Plan the work on the nodes
      ansible.builtin.import_role:
        name: berth.openshift.install
        tasks_from: nodes

- name: Prepare the nodes
  hosts: "{{ hostvars.localhost.__install_nodes.preparation | default({}) | list or '!all' }}"
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Prepare the nodes
      ansible.builtin.import_role:
        name: berth.openshift.prepare_nodes
      vars:
        prepare_nodes_work: "{{ hostvars.localhost.__install_nodes.preparation[inventory_hostname] }}"
        prepare_nodes_prune: false
      # A check changes nothing, so the last play shows all that this one would.
      when: not ansible_check_mode

- name: Install
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Install
      ansible.builtin.import_role:
        name: berth.openshift.install

- name: Close what is no longer used
  hosts: "{{ hostvars.localhost.__install_result.preparation | default({}) | list or '!all' }}"
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Close what is no longer used
      ansible.builtin.import_role:
        name: berth.openshift.prepare_nodes
      vars:
        prepare_nodes_work: "{{ hostvars.localhost.__install_result.preparation[inventory_hostname] }}"
        prepare_nodes_prune: true
