---
- name: Check what runs
  berth.openshift.audit:
    details: false
