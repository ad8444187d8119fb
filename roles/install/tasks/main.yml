---
- name: Check, apply and wait
  berth.openshift.apply:
    details: false
  register: __install_result
