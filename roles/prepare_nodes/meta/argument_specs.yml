---
argument_specs:
  main:
    short_description: Reserve a plan's ports on a node, and open them in its firewall
    description:
      - Reserves the planned ports that are in the node's source-port range, and opens ports in its active firewall.
      - It changes only its own entries. Run it on the nodes.
    author: The berth maintainers
    options:
      prepare_nodes_work:
        description: This host's part of the C(preparation) that C(survey) and C(apply) return.
        type: dict
        required: true
      prepare_nodes_prune:
        description: Also closes and releases the ports that the plan no longer has.
        type: bool
        default: true
