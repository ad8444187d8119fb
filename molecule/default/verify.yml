---
- name: Verify
  hosts: localhost
  gather_facts: false
  vars:
    plan: "{{ lookup('file', berth_output_dir ~ '/plan.json') | from_json }}"
    numbers: "{{ plan.workloads | map(attribute='ports') | flatten | map(attribute='port') | list }}"
  tasks:
    - name: Each of the ten ports on the node has one holder
      ansible.builtin.assert:
        that:
          - numbers | length == 10
          - numbers | unique | length == 10
          - plan.findings == []
