---
- name: Check against the cluster and the hosts
  berth.openshift.preflight:
    details: false
