---
DOCUMENTATION:
  name: least_scc
  short_description: Derive the narrowest SCC that admits a pod
  version_added: 1.0.0
  author: The berth maintainers (!UNKNOWN)
  description:
    - Each permission in the result is one that the pod needs. The SCC is granted to nobody.
  positional: name
  options:
    _input:
      description: A pod spec, a Pod or a workload.
      type: dict
      required: true
    name:
      description: The SCC's name.
      type: str
      required: true
    namespace_annotations:
      description: A namespace's annotations. Without them, the SCC holds in any namespace.
      type: dict
    pod_annotations:
      description: The pod's annotations, when the input is only its spec.
      type: dict

EXAMPLES: |
  - name: Derive an SCC
    ansible.builtin.assert:
      that: scc.allowHostNetwork and not scc.allowPrivilegedContainer
    vars:
      pod: {hostNetwork: true, containers: [{name: agent, image: agent}]}
      scc: "{{ pod | berth.openshift.least_scc('agent') }}"

RETURN:
  _value:
    description: The SecurityContextConstraints object.
    type: dict
