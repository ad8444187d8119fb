---
# Writes an inventory of what runs to the output folder.
- name: Discover
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Write an inventory of what runs
      berth.openshift.discover:
        details: false
