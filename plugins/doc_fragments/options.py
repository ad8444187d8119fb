"""The options that the modules share."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  routers:
    description: The router shards, as in C(openshift_hosted_routers).
    type: raw
  edits:
    description: Edits for every shard, as in C(openshift_hosted_router_edits).
    type: raw
  operators:
    description: The operator workloads.
    type: raw
  nodes:
    description: >-
      Node objects, or entries with C(name), C(labels) and C(taints). They replace the inventory's nodes.
    type: raw
  snapshot:
    description: Files or folders of objects that exist, as C(kubectl get -o yaml) prints them.
    type: raw
  platform:
    description: V(openshift) or V(kubernetes). By default the cluster's, and V(openshift) with none.
    type: str
  router_kind:
    description: V(Deployment), which is the default, V(DeploymentConfig) or V(IngressController).
    type: str
  release:
    description: The OpenShift release, as in C(openshift_release).
    type: str
  subdomain:
    description: The default subdomain, as in C(openshift_master_default_subdomain).
    type: str
  reserved_ports:
    description: The site's own entries for the port registry.
    type: raw
  source_port_range:
    description: The source ports of a node that was not read. By default V(32768-60999).
    type: str
  waive:
    description: Findings to accept, each with C(check) and C(reason), and optionally C(workload) and C(port).
    type: raw
  strict:
    description: Makes every warning an error. By default V(false).
    type: bool
  prune:
    description: Deletes the workloads that left the inventory. By default V(false).
    type: bool
  output_dir:
    description: Where the results go. By default V(berth-out) in the current folder.
    type: str
  port_lock:
    description: The file of assigned ports. By default V(ports.lock.yml) in the output folder.
    type: str
  variables:
    description: Any other inventory variables, by their own names.
    type: dict
notes:
  - An option that is left out is read from the inventory variable C(berth_OPTION), or from the one that it names.
  - The variables are those of the first master, so a task on C(localhost) sees those of the group C(OSEv3).
  - It runs on the controller, and opens no connection to the task's host.
  - >-
    The modules of its action group accept each other's options, C(state) and C(purpose) aside,
    and ignore those that they have no use for.
attributes:
  action_group:
    description: Use C(group/berth.openshift.berth) in C(module_defaults) to give these modules the same options.
    support: full
    membership: [berth.openshift.berth]
  check_mode:
    description: Can run in check mode, and then writes nothing.
    support: full
"""

    CLUSTER = r"""
options:
  kubeconfig:
    description: >-
      The kubeconfig file. By default that of E(K8S_AUTH_KUBECONFIG) or E(KUBECONFIG), else V(~/.kube/config).
    type: str
  context:
    description: The kubeconfig's context. By default its current one.
    type: str
  check_hosts:
    description: Whether berth connects to the nodes, to read and prepare them. By default V(true).
    type: bool
  save_snapshot:
    description: Writes what was read from the cluster to C(snapshot.json). By default V(false).
    type: bool
  inventory_id:
    description: Names this inventory on the cluster's objects. By default berth makes one, and finds it again.
    type: str
  adopt:
    description: Takes over objects of the same name that are not berth's. By default V(false).
    type: bool
  manage_reservations:
    description: Reserves planned ports that are in a node's source-port range. By default V(true).
    type: bool
  manage_firewall:
    description: Opens the planned ports in each node's active firewall. By default V(true).
    type: bool
  trusted_sources:
    description: Addresses and networks, besides the nodes and pods, that may reach stats and metrics ports.
    type: raw
"""

    DETAILS = r"""
options:
  details:
    description: Returns the plan as data. Switch it off to keep a failure's output short.
    type: bool
    default: true
"""
