---
- name: Check, apply and wait
  berth.openshift.apply:
    details: false
    defer_failure: "{{ __install_has_opened | default(false) }}"
  register: __install_result
