---
DOCUMENTATION:
  name: port_conflicts
  short_description: Find the port conflicts among manifests
  version_added: 1.0.0
  author: The berth maintainers (!UNKNOWN)
  description:
    - Runs the check C(port-conflict). With no nodes, two workloads can meet unless their selectors contradict each other.
  options:
    _input:
      description: Kubernetes objects, or YAML text of one or more documents.
      type: raw
      required: true
    nodes:
      description: >-
        Node objects, or entries with C(name), C(labels) and C(taints). They replace the inventory's nodes.
      type: raw
    release:
      description: The OpenShift release, as in C(openshift_release).
      type: str

EXAMPLES: |
  - name: Two shards cannot both have port 80 of one node
    ansible.builtin.assert:
      that: 80 in manifests | berth.openshift.port_conflicts(nodes=nodes) | map(attribute='port')
    vars:
      shards: [{name: a, selector: role=edge}, {name: b, selector: role=edge}]
      manifests: "{{ shards | berth.openshift.router_shards }}"
      nodes: [{name: edge1, labels: {role: edge}}]

RETURN:
  _value:
    description: The findings, as in C(plan.json).
    type: list
    elements: dict
