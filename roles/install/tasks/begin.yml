---
- name: Check, and go on unless the nodes need preparing first
  berth.openshift.apply:
    details: false
    nodes_ready: false
  register: __install_begun
