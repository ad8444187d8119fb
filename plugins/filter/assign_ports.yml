---
DOCUMENTATION:
  name: assign_ports
  short_description: Give workloads their own ports
  version_added: 1.0.0
  author: The berth maintainers (!UNKNOWN)
  description:
    - Assigns each port that is left out or V(auto). The ports of a manifest stay as they are.
    - It takes the options of M(berth.openshift.plan), but reads no inventory variable and writes no file.
  options:
    _input:
      description: Shards, operators and manifests, in any mix.
      type: raw
      required: true
    nodes:
      description: >-
        Node objects, or entries with C(name), C(labels) and C(taints). They replace the inventory's nodes.
      type: raw
    lock:
      description: The content of a port lock, whose ports are kept.
      type: dict

EXAMPLES: |
  - name: Two shards that can share a node get different stats ports
    ansible.builtin.assert:
      that: (shards | berth.openshift.assign_ports)['default/side'].stats == 1937
    vars:
      shards:
        - {name: main}
        - {name: side, ports: [8080, 8443]}

RETURN:
  _value:
    description: For each C(namespace/name), its port numbers by name.
    type: dict
