"""The settings as module options. `make docs` writes this file from the table in `settings.py`."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  routers:
    description: >-
      The router shards. By default one, named C(router); none if only C(berth_operators) is set. Its variable is
      C(openshift_hosted_routers).
    type: raw
  edits:
    description: >-
      Edits for every shard, before its own. Its variable is C(openshift_hosted_router_edits).
    type: raw
  operators:
    description: >-
      Operator workloads: generated, or brought.
    type: raw
  nodes:
    description: >-
      Node objects, or entries with C(name), C(labels) and C(taints). They replace the inventory's nodes.
    type: raw
  snapshot:
    description: >-
      Files or folders of objects that exist, as C(kubectl get -o yaml) prints them.
    type: raw
  waive:
    description: >-
      Findings to accept, each with C(check) and C(reason), and optionally C(workload) and C(port).
    type: raw
  platform:
    description: >-
      By default the cluster's or the snapshot's, and C(openshift) with neither. One of C(openshift) and C(kubernetes).
    type: str
  router_kind:
    description: >-
      What a shard is rendered as. One of C(Deployment), C(DeploymentConfig) and C(IngressController). By default
      C(Deployment).
    type: str
  release:
    description: >-
      The OpenShift release, by default the cluster's. Quote it, since YAML reads 4.10 as 4.1. Its variable is
      C(openshift_release).
    type: str
  subdomain:
    description: >-
      The domain of each shard that has none. Without one, a generated certificate covers the shard's Service. Its
      variable is C(openshift_master_default_subdomain).
    type: str
  reserved_ports:
    description: >-
      The site's own entries for the port registry.
    type: raw
  programs:
    description: >-
      The site's own entries for the catalogue of programs.
    type: raw
  source_port_range:
    description: >-
      The source ports of a node that was not read. By default C(32768-60999).
    type: str
  strict:
    description: >-
      Makes every warning an error. By default C(false).
    type: bool
  prune:
    description: >-
      Deletes the workloads that left the inventory. By default C(false).
    type: bool
  output_dir:
    description: >-
      Where the results go, from the current folder. By default C(berth-out).
    type: str
  port_lock:
    description: >-
      The file of assigned ports. By default C(ports.lock.yml) in the output folder.
    type: str
"""

    CLUSTER = r"""
options:
  kubeconfig:
    description: >-
      The kubeconfig file. By default that of C(K8S_AUTH_KUBECONFIG) or C(KUBECONFIG), else C(~/.kube/config).
    type: str
  context:
    description: >-
      The kubeconfig's context. By default its current one.
    type: str
  cluster:
    description: >-
      The id or server of the only cluster that this inventory may change. By default the lock's.
    type: str
  inventory_id:
    description: >-
      Names this inventory in the cluster. By default berth makes one, and finds it again.
    type: str
  adopt:
    description: >-
      Takes over objects of the same name that are not berth's. By default C(false).
    type: bool
  save_snapshot:
    description: >-
      Writes what was read from the cluster to C(snapshot.json). By default C(false).
    type: bool
  check_hosts:
    description: >-
      Whether berth connects to the nodes, to read and prepare them. By default C(true).
    type: bool
  probe:
    description: >-
      How nodes are read: as hosts of the inventory, or through the API. One of C(ssh) and C(pod). By default C(ssh).
    type: str
  probe_image:
    description: >-
      The image of the pods that read the nodes.
    type: str
  probe_namespace:
    description: >-
      The namespace of those pods. By default C(default), else C(kube-system).
    type: str
  manage_reservations:
    description: >-
      Reserves planned ports that are in a node's source-port range. By default C(true).
    type: bool
  manage_firewall:
    description: >-
      Opens the planned ports in each node's active firewall. By default C(true).
    type: bool
  trusted_sources:
    description: >-
      Addresses and networks, besides the nodes and pods, that may reach stats and metrics ports.
    type: raw
"""

    APPLY = r"""
options:
  wait:
    description: >-
      Waits for the rollouts. By default C(true).
    type: bool
  settle:
    description: >-
      The seconds that a changed workload must stay up after its rollout. By default C(20).
    type: int
  timeout:
    description: >-
      The seconds to wait for a rollout's next pod, or for another install. By default C(600).
    type: int
  rollback:
    description: >-
      Undoes a rollout that fails. By default C(true).
    type: bool
  delete_data:
    description: >-
      Lets prune and C(uninstall) delete claims and volumes. By default C(false).
    type: bool
  replace_certificates:
    description: >-
      Lets a self-signed certificate replace a shard's own when the inventory names none. By default C(false).
    type: bool
"""
