#!/usr/bin/python
"""The documentation of the action `preflight`."""

DOCUMENTATION = r"""
module: preflight
short_description: Plan against a cluster's real nodes, pods and sockets
version_added: 1.0.0
author: The berth maintainers (!UNKNOWN)
description:
  - Does what M(berth.openshift.plan) does, with what the cluster holds. It changes nothing there.
  - It also checks the sockets of each host on which M(berth.openshift.host_port_facts) has run.
extends_documentation_fragment:
  - berth.openshift.options
  - berth.openshift.settings
  - berth.openshift.settings.cluster
  - berth.openshift.options.details
"""

EXAMPLES = r"""
- name: Read the sockets of the nodes
  berth.openshift.host_port_facts:
  delegate_to: "{{ item }}"
  delegate_facts: true
  loop: "{{ groups.nodes }}"

- name: Check the inventory, and keep what the cluster holds for later plans
  berth.openshift.preflight:
    save_snapshot: true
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
manifests:
  description: The rendered objects. Secrets are never among them.
  returned: unless O(details=false)
  type: list
  elements: dict
secrets:
  description: The Secrets that the manifests refer to, without their values.
  returned: unless O(details=false)
  type: list
  elements: dict
"""
