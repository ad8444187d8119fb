---
- name: Reserve ports in the source-port range
  berth.openshift.host_port_reservations:
    owner: "{{ prepare_nodes_work.owner }}"
    ports: "{{ prepare_nodes_work.reserve }}"
    prune: "{{ prepare_nodes_prune | default(true) }}"
  when:
    - prepare_nodes_work.reserve is defined
    - __prepare_nodes_may_reserve | default(true) | bool

# The install reads the result again: an assigned port may have changed since the firewall was first read.
- name: Set the firewall's rules
  berth.openshift.host_firewall:
    owner: "{{ prepare_nodes_work.owner }}"
    rules: "{{ prepare_nodes_work.open }}"
    close: "{{ __prepare_nodes_close | default([]) }}"
    prune: "{{ prepare_nodes_prune | default(true) }}"
  register: __preflight_firewall  # noqa: var-naming[no-role-prefix]
  when: prepare_nodes_work.open is defined
