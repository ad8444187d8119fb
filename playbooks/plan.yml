---
- name: Plan
  # A --limit without localhost would skip this play, and the run would succeed having done nothing.
  hosts: "{{ 'localhost' if 'localhost' in ansible_limit | default('localhost') else undef('add localhost to --limit') }}"
  gather_facts: false
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: berth.openshift.plan
