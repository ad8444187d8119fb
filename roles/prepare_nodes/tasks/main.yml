---
- name: Reserve ports in the source-port range
  berth.openshift.host_port_reservations:
    owner: "{{ prepare_nodes_work.owner }}"
    ports: "{{ prepare_nodes_work.reserve }}"
    prune: "{{ prepare_nodes_prune | default(true) }}"
  when:
    - prepare_nodes_work.reserve is defined
    - prepare_nodes_work.reserve | length > 0 or not __prepare_nodes_reserves_none | default(false) | bool

- name: Set the firewall's rules
  berth.openshift.host_firewall:
    owner: "{{ prepare_nodes_work.owner }}"
    rules: "{{ prepare_nodes_work.open }}"
    prune: "{{ prepare_nodes_prune | default(true) }}"
  when: prepare_nodes_work.open is defined
