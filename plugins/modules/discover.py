#!/usr/bin/python
"""The documentation of the action `discover`."""

DOCUMENTATION = r"""
module: discover
short_description: Write an inventory of the routers that run
version_added: 1.1.0
author: The berth maintainers (!UNKNOWN)
description:
  - Reads a cluster, or a snapshot, and writes C(inventory.yml) to the output folder. It changes nothing on the cluster.
  - Routers become shards, and the host ports of other workloads become the site's registry. The file holds no secret.
  - With O(snapshot) and neither O(kubeconfig) nor O(context), it connects to no cluster.
extends_documentation_fragment:
  - berth.openshift.options
  - berth.openshift.settings
  - berth.openshift.settings.cluster
  - berth.openshift.options.details
"""

EXAMPLES = r"""
- name: Describe the cluster of the current kubeconfig
  berth.openshift.discover:
    output_dir: discovered
"""

RETURN = r"""
inventory:
  description: The path of the inventory.
  returned: on success, unless O(details=false)
  type: str
findings:
  description: A warning for each thing that the inventory leaves out or still needs, and any error in the input.
  returned: unless O(details=false)
  type: list
  elements: dict
output_dir:
  description: The output folder.
  returned: unless O(details=false)
  type: str
"""
