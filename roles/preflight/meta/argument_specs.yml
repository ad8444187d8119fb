---
# Types are raw because berth reads each in every form that people write. docs/variables.md lists all variables.
argument_specs:
  main:
    short_description: Plan against the cluster, and against the hosts that the entry point probe has read
    description:
      - Does what the role C(plan) does, with the real nodes, pods and sockets. It changes neither cluster nor hosts.
      - Run it on C(localhost), after the entry points C(survey) and C(probe) if hosts are to be read.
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
      berth_save_snapshot:
        description: Writes what was read from the cluster to C(snapshot.json). By default V(false).
        type: raw
  survey:
    short_description: Find the hosts to read, on localhost
    description:
      - Matches the cluster's nodes to inventory hosts, and fetches certificate files from the first master.
    author: The berth maintainers
    options:
      preflight_purpose:
        description: The playbook that the hosts are for.
        type: str
        choices: [preflight, install, uninstall, audit]
        default: preflight
  probe:
    short_description: Read the sockets of a host
    description:
      - Run it on the hosts that C(survey) found. A host that cannot be read becomes a finding of C(main).
    author: The berth maintainers
    options: {}
