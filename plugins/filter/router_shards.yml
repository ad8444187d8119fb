---
DOCUMENTATION:
  name: router_shards
  short_description: Render router shards
  version_added: 1.0.0
  author: The berth maintainers (!UNKNOWN)
  description:
    - Renders shards with their edits and assigned ports. It fails on a value or an edit that cannot be used.
    - It takes the options of M(berth.openshift.plan), but reads no inventory variable and writes no file.
  options:
    _input:
      description: The shards, as in C(openshift_hosted_routers).
      type: raw
      required: true
    platform:
      description: V(openshift) or V(kubernetes). By default the cluster's, and V(openshift) with none.
      type: str
    router_kind:
      description: V(Deployment), which is the default, V(DeploymentConfig) or V(IngressController).
      type: str
    release:
      description: The OpenShift release, as in C(openshift_release).
      type: str
    nodes:
      description: >-
        Node objects, or entries with C(name), C(labels) and C(taints). They replace the inventory's nodes.
      type: raw
    lock:
      description: The content of a port lock, whose ports are kept.
      type: dict

EXAMPLES: |
  - name: Render a shard for plain Kubernetes
    ansible.builtin.assert:
      that: manifests | selectattr('kind', 'eq', 'Deployment') | map(attribute='metadata.name') | list == ['side']
    vars:
      manifests: "{{ [dict(name='side', stats_port=1937)] | berth.openshift.router_shards(platform='kubernetes') }}"

RETURN:
  _value:
    description: The manifests. They refer to Secrets by name, and hold none.
    type: list
    elements: dict
