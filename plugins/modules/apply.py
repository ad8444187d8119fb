#!/usr/bin/python
"""The documentation of the action `apply`."""

DOCUMENTATION = r"""
module: apply
short_description: Check workloads and install them, or remove them
version_added: 1.0.0
author: The berth maintainers (!UNKNOWN)
description:
  - Runs M(berth.openshift.preflight). If that finds no error, applies the objects in order and waits for the rollouts.
  - It does not change the nodes. The playbook C(berth.openshift.install) does that too.
extends_documentation_fragment:
  - berth.openshift.options
  - berth.openshift.settings
  - berth.openshift.settings.cluster
  - berth.openshift.settings.apply
  - berth.openshift.options.details
options:
  state:
    description: V(absent) removes what this inventory installed, and nothing else.
    type: str
    choices: [present, absent]
    default: present
  nodes_ready:
    description: >-
      With V(false), an install that has hosts to prepare goes ahead only if it finds nothing to change or wait for.
      Otherwise it returns RV(pending) and RV(preparation) alone, and changes nothing in the cluster.
    type: bool
    default: true
    version_added: 1.1.0
  defer_failure:
    description: >-
      With V(true), a failed install that has hosts to prepare returns RV(failure) and does not fail the task, so that
      the playbook can first close the ports that it opened. RV(preparation) then has those that must stay open.
    type: bool
    default: false
    version_added: 1.1.0
attributes:
  diff_mode:
    description: Shows the fields that change, with secrets masked.
    support: full
"""

EXAMPLES = r"""
- name: Install what the inventory describes
  berth.openshift.apply:
    timeout: 300
  register: installed

- name: Remove it again
  berth.openshift.apply:
    state: absent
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
changes:
  description: What was created, changed or deleted in the cluster.
  returned: unless O(details=false)
  type: list
  elements: str
restarts:
  description: The workloads whose pods were replaced.
  returned: unless O(details=false)
  type: list
  elements: str
failure:
  description: The message with which the playbook has to fail.
  returned: when O(defer_failure=true) has kept the task from failing
  type: str
pending:
  description: The nodes have to be prepared, and the module run again.
  returned: when O(nodes_ready=false) has stopped it
  type: bool
preparation:
  description: For each host, the value of C(prepare_nodes_work) for the role C(prepare_nodes).
  returned: success
  type: dict
"""
