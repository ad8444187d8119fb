---
- name: Verify
  hosts: localhost
  gather_facts: false
  vars:
    plan: "{{ lookup('file', berth_output_dir ~ '/plan.json') | from_json }}"
  tasks:
    - name: All three shards are planned for both nodes
      ansible.builtin.assert:
        that: plan.workloads | map(attribute='nodes') | list == [['n1', 'n2']] * 3

    - name: Every HTTP and TLS answer comes from the shard that was asked
      ansible.builtin.command: "{{ ansible_playbook_python }} -m tests.traffic {{ berth_output_dir | quote }}/plan.json"
      changed_when: false
