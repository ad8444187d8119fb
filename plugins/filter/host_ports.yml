---
DOCUMENTATION:
  name: host_ports
  short_description: List the ports that manifests take on their nodes
  version_added: 1.0.0
  author: The berth maintainers (!UNKNOWN)
  description:
    - Lists the declared ports, and those that flags, env, probes and annotations show to be open.
  options:
    _input:
      description: Kubernetes objects, or YAML text of one or more documents.
      type: raw
      required: true
    release:
      description: The OpenShift release, as in C(openshift_release).
      type: str

EXAMPLES: |
  - name: Find a port that only a flag shows
    ansible.builtin.assert:
      that: ([pod] | berth.openshift.host_ports)[0].port == 9440
    vars:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: agent}
        spec:
          hostNetwork: true
          containers: [{name: agent, image: agent, args: ["--health-addr=:9440"]}]

RETURN:
  _value:
    description: Each has C(workload), C(kind), C(name), C(port), C(protocol), C(address), C(origin), C(declared) and C(source).
    type: list
    elements: dict
