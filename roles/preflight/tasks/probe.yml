---
# A host that cannot be read becomes a finding.
- name: Read sockets and port settings
  berth.openshift.host_port_facts:
    compact: true
  register: __preflight_probe
  failed_when: false
  ignore_unreachable: true

# In check mode this only reads.
- name: See whether the firewall can follow the change of ports
  berth.openshift.host_firewall:
    owner: preflight
    rules: "{{ hostvars.localhost.__preflight_survey.new_rules[inventory_hostname] | default([]) }}"
    prune: false
  check_mode: true
  register: __preflight_firewall
  changed_when: false
  failed_when: false
  ignore_unreachable: true
  when:
    - hostvars.localhost.__preflight_survey.changes_ports | default(false)
    - __preflight_probe.ansible_facts.berth_host_ports is defined
