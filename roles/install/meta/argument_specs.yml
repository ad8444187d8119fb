---
# Types are raw because berth reads each in every form that people write. docs/variables.md lists all variables.
argument_specs:
  main:
    short_description: Check workloads, apply them and wait for their rollouts
    description:
      - Repeats the pre-flight checks. If they find no error, applies the objects and waits for the rollouts.
      - Run it on C(localhost). The role C(prepare_nodes) does the work on the nodes.
    author: The berth maintainers
    options:
      openshift_hosted_routers:
        description: The router shards.
        type: raw
      berth_operators:
        description: The operator workloads.
        type: raw
      berth_platform:
        description: V(openshift) or V(kubernetes). By default the cluster's, and V(openshift) with none.
        type: raw
      berth_router_kind:
        description: V(Deployment), which is the default, V(DeploymentConfig) or V(IngressController).
        type: raw
      berth_waive:
        description: Findings to accept, each with C(check) and C(reason), and optionally C(workload) and C(port).
        type: raw
      berth_strict:
        description: Makes every warning an error. By default V(false).
        type: raw
      berth_output_dir:
        description: Where the results go. By default V(berth-out) in the current folder.
        type: raw
      berth_port_lock:
        description: The file of assigned ports. By default V(ports.lock.yml) in the output folder.
        type: raw
      berth_kubeconfig:
        description: >-
          The kubeconfig file. By default that of E(K8S_AUTH_KUBECONFIG) or E(KUBECONFIG), else V(~/.kube/config).
        type: raw
      berth_context:
        description: The kubeconfig's context. By default its current one.
        type: raw
      berth_check_hosts:
        description: Whether berth connects to the nodes, to read and prepare them. By default V(true).
        type: raw
      berth_prune:
        description: Deletes the workloads that left the inventory. By default V(false).
        type: raw
      berth_adopt:
        description: Takes over objects of the same name that are not berth's. By default V(false).
        type: raw
      berth_wait:
        description: Waits for the rollouts. By default V(true).
        type: raw
      berth_timeout:
        description: The seconds to wait for a rollout's next pod, or for another install. By default V(600).
        type: raw
      berth_rollback:
        description: Undoes a rollout that fails. By default V(true).
        type: raw
  nodes:
    short_description: Find the ports to reserve and open on each host
    description:
      - Registers, for each host that the role C(preflight) has read, the work for the role C(prepare_nodes).
    author: The berth maintainers
    options: {}
