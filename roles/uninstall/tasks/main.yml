---
- name: Remove this inventory's objects
  berth.openshift.apply:
    state: absent
    details: false
  register: __uninstall_result
