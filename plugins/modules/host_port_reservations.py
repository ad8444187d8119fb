#!/usr/bin/python
"""Reserves ports against use as source ports."""

DOCUMENTATION = r"""
module: host_port_reservations
short_description: Keep outgoing connections from taking a workload's ports
version_added: 1.0.0
author: The berth maintainers (!UNKNOWN)
description:
  - Adds ports to C(net.ipv4.ip_local_reserved_ports), now and at every boot.
  - Other reservations stay, whether they are made at run time, by a sysctl file, by TuneD or by another owner.
  - Where the host has no Python that this ansible-core supports, the same is done through its shell.
options:
  owner:
    description:
      - Whose they are, such as the id of an inventory. One owner never undoes what another needs.
      - At most 63 letters, digits, C(-), C(_) and C(.).
    type: str
    required: true
  ports:
    description:
      - Ports, or ranges such as V(49500-49510). Only those in the host's range of source ports are reserved.
      - An empty list removes all that this owner has on the host.
    type: list
    elements: str
    required: true
  prune:
    description: Release this owner's ports that are not in O(ports). With V(false), ports are only added.
    type: bool
    default: true
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
  diff_mode:
    description: Reports what it changed in diff mode.
    support: full
notes:
  - A connection that already has the port keeps it until it ends.
  - Changes need root.
"""

EXAMPLES = r"""
- name: Reserve the port of the config server
  berth.openshift.host_port_reservations:
    owner: production
    ports: [49500]
  become: true
"""

RETURN = r"""
reserved:
  description: The ports that this owner now has reserved.
  returned: success
  type: list
  elements: int
released:
  description: The ports that this run gave back to the kernel.
  returned: success
  type: list
  elements: int
via:
  description: V(python) when the module ran on the host, V(shell) when its shell was used.
  returned: success
  type: str
"""

from ..module_utils._preparation_module import run_module
from ..module_utils._reservations import ARGUMENTS, reserve


def main() -> None:
    run_module(ARGUMENTS, reserve)


if __name__ == "__main__":
    main()
