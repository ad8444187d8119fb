---
# A host that cannot be read becomes a finding.
- name: Read sockets and port settings
  berth.openshift.host_port_facts:
    compact: true
  register: __preflight_probe
  failed_when: false
  ignore_unreachable: true
