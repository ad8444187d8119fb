---
- name: Render, assign ports and check
  berth.openshift.plan:
    details: false
