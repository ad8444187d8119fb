#!/usr/bin/python
"""The documentation of the action `plan`."""

DOCUMENTATION = r"""
module: plan
short_description: Render workloads, assign their ports and check them, with no connection
version_added: 1.0.0
author: The berth maintainers (!UNKNOWN)
description:
  - Renders router shards and operators, applies their edits, assigns ports and runs the offline checks.
  - Writes the manifests, the port lock, C(plan.json) and the reports to the output folder.
extends_documentation_fragment:
  - berth.openshift.options
  - berth.openshift.settings
  - berth.openshift.options.details
"""

EXAMPLES = r"""
- name: Plan what the inventory describes
  berth.openshift.plan:

- name: Plan two shards for one node
  berth.openshift.plan:
    routers:
      - name: main
        selector: role=edge
      - name: side
        selector: role=edge
        ports: [auto, auto]
    nodes:
      - name: edge1
        labels: {role: edge}
    output_dir: edge-out
  register: edge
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
