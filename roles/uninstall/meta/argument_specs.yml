---
# Types are raw because berth reads each in every form that people write. docs/variables.md lists all variables.
argument_specs:
  main:
    short_description: Remove the objects that this inventory installed
    description:
      - Deletes the cluster objects that carry this inventory's mark, and nothing else. Run it on C(localhost).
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
      berth_inventory_id:
        description: >-
          Names this inventory on the cluster's objects. By default berth makes one, and finds it again.
        type: raw
      berth_timeout:
        description: The seconds to wait for a rollout's next pod, or for another install. By default V(600).
        type: raw
