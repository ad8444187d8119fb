#!/usr/bin/python
"""The documentation of the action `audit`."""

DOCUMENTATION = r"""
module: audit
short_description: Check the host ports of what already runs
version_added: 1.0.0
author: The berth maintainers (!UNKNOWN)
description:
  - Reads a cluster, or a snapshot, and reports what is about to collide. It needs no workloads in the inventory.
  - With O(snapshot) and neither O(kubeconfig) nor O(context), it connects to no cluster.
  - Writes the ports of its findings to C(reserved-ports.yml), to start a site registry from.
extends_documentation_fragment:
  - berth.openshift.options
  - berth.openshift.settings
  - berth.openshift.settings.cluster
  - berth.openshift.options.details
"""

EXAMPLES = r"""
- name: Audit the cluster of the current kubeconfig
  berth.openshift.audit:
    output_dir: audit-out
"""

RETURN = r"""
findings:
  description: What the checks found, as in C(plan.json). The task fails if one is an error.
  returned: unless O(details=false)
  type: list
  elements: dict
workloads:
  description: Each workload with its nodes and ports, as in C(plan.json).
  returned: unless O(details=false)
  type: list
  elements: dict
not_checked:
  description: The checks that had no input, each with the reason.
  returned: unless O(details=false)
  type: list
  elements: dict
output_dir:
  description: The output folder.
  returned: unless O(details=false)
  type: str
"""
