---
# Types are raw because berth reads each in every form that people write. docs/variables.md lists all variables.
argument_specs:
  main:
    short_description: Check the host ports of what already runs
    description:
      - Reads a cluster or a snapshot, and reports the host ports that collide or are about to.
      - It changes nothing in the cluster, and needs no workloads in the inventory. Run it on C(localhost).
    author: The berth maintainers
    options:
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
      berth_snapshot:
        description: Files or folders of objects that exist, as C(kubectl get -o yaml) prints them.
        type: raw
      berth_reserved_ports:
        description: The site's own entries for the port registry.
        type: raw
      berth_waive:
        description: Findings to accept, each with C(check) and C(reason), and optionally C(workload) and C(port).
        type: raw
      berth_output_dir:
        description: Where the results go. By default V(berth-out) in the current folder.
        type: raw
