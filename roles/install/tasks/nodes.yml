---
- name: Find the ports to reserve and open
  berth.openshift.survey:
    purpose: install
  when: __preflight_survey.hosts | default([]) | length > 0
  register: __install_nodes
