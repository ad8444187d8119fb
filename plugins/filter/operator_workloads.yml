---
DOCUMENTATION:
  name: operator_workloads
  short_description: Render operator workloads
  version_added: 1.0.0
  author: The berth maintainers (!UNKNOWN)
  description:
    - Renders operators with their edits and assigned ports. It fails on a value or an edit that cannot be used.
    - It takes the options of M(berth.openshift.plan), but reads no inventory variable and writes no file.
  options:
    _input:
      description: The operators, as in C(berth_operators).
      type: raw
      required: true
    platform:
      description: V(openshift) or V(kubernetes). By default the cluster's, and V(openshift) with none.
      type: str
    nodes:
      description: >-
        Node objects, or entries with C(name), C(labels) and C(taints). They replace the inventory's nodes.
      type: raw
    lock:
      description: The content of a port lock, whose ports are kept.
      type: dict

EXAMPLES: |
  - name: Render an operator with the SCC that it needs
    ansible.builtin.assert:
      that: "'SecurityContextConstraints' in operators | berth.openshift.operator_workloads | map(attribute='kind')"
    vars:
      operators:
        - {name: agent, image: registry.example.com/agent:1, host_network: true, ports: {metrics: auto}}

RETURN:
  _value:
    description: The manifests. They refer to Secrets by name, and hold none.
    type: list
    elements: dict
