#!/usr/bin/python
"""The documentation of the action `survey`."""

DOCUMENTATION = r"""
module: survey
short_description: Find the inventory hosts that a run has to visit
version_added: 1.0.0
author: The berth maintainers (!UNKNOWN)
description:
  - Matches the cluster's nodes to inventory hosts, and returns those on which a workload can land.
  - It writes nothing, and leaves every fault for the module that follows it to report.
extends_documentation_fragment:
  - berth.openshift.options
  - berth.openshift.settings
  - berth.openshift.settings.cluster
options:
  purpose:
    description: The playbook that the hosts are for.
    type: str
    choices: [preflight, install, uninstall, audit]
    default: preflight
"""

EXAMPLES = r"""
- name: Find the hosts to read
  berth.openshift.survey:
  register: survey
"""

RETURN = r"""
hosts:
  description: The inventory hosts to read.
  returned: success
  type: list
  elements: str
changes_ports:
  description: Whether a running workload gets ports that the nodes' firewalls have yet to open.
  returned: when the hosts are to be read for C(preflight) or C(install)
  type: bool
new_rules:
  description: For each host that has to open such a port, the C(rules) of M(berth.openshift.host_firewall).
  returned: with RV(changes_ports)
  type: dict
  version_added: 1.1.0
first_master:
  description: The host whose variables berth reads.
  returned: success
  type: str
remote_files:
  description: The certificate files to fetch from that host.
  returned: success
  type: list
  elements: str
preparation:
  description: For each host, the value of C(prepare_nodes_work) for the role C(prepare_nodes).
  returned: success
  type: dict
"""
