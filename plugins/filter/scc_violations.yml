---
DOCUMENTATION:
  name: scc_violations
  short_description: Say why an SCC refuses a pod
  version_added: 1.0.0
  author: The berth maintainers (!UNKNOWN)
  description:
    - Judges a pod as OpenShift's admission does, after the defaults that the SCC would fill in.
  positional: scc, namespace_annotations
  options:
    _input:
      description: A pod spec, a Pod or a workload.
      type: dict
      required: true
    scc:
      description: The SecurityContextConstraints object.
      type: dict
      required: true
    namespace_annotations:
      description: The namespace's annotations. Without ID ranges, the usual ones are assumed.
      type: dict
    pod_annotations:
      description: The pod's annotations, when the input is only its spec.
      type: dict

EXAMPLES: |
  - name: An SCC that was made for a pod refuses it once it uses the host's network
    ansible.builtin.assert:
      that: after | berth.openshift.scc_violations(before | berth.openshift.least_scc('agent')) | length == 1
    vars:
      before: {containers: [{name: agent, image: agent}]}
      after: {containers: [{name: agent, image: agent}], hostNetwork: true}

RETURN:
  _value:
    description: The reasons. It is empty when the pod is admitted.
    type: list
    elements: str
