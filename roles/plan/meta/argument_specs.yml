---
# Types are raw because berth reads each in every form that people write. docs/variables.md lists all variables.
argument_specs:
  main:
    short_description: Render workloads, assign their ports and check them, with no connection
    description:
      - Renders the router shards and operators of the inventory, assigns their ports and runs the offline checks.
      - It writes only the output folder. Run it on C(localhost).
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
      berth_snapshot:
        description: Files or folders of objects that exist, as C(kubectl get -o yaml) prints them.
        type: raw
      berth_reserved_ports:
        description: The site's own entries for the port registry.
        type: raw
