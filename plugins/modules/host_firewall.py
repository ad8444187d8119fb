#!/usr/bin/python
"""Opens and closes ports in a host's firewall."""

DOCUMENTATION = r"""
module: host_firewall
short_description: Open ports in firewalld or iptables, whichever is active
version_added: 1.0.0
author: The berth maintainers (!UNKNOWN)
description:
  - Opens ports in the running firewall and in its saved configuration, and closes those that it opened before.
  - It never starts or reloads a firewall, and never removes a rule that it did not add.
  - Where the host has no Python that this ansible-core supports, the same is done through its shell.
options:
  owner:
    description:
      - Whose they are, such as the id of an inventory. One owner never undoes what another needs.
      - At most 63 letters, digits, C(-), C(_) and C(.).
    type: str
    required: true
  rules:
    description: What to open. An empty list removes all that this owner has on the host.
    type: list
    elements: dict
    required: true
    suboptions: &rule
      ports:
        description: Ports, or ranges such as V(7000-7010).
        type: list
        elements: str
        required: true
      protocol:
        description: Their protocol.
        type: str
        default: tcp
        choices: [tcp, udp, sctp, TCP, UDP, SCTP]
      sources:
        description: The addresses and networks that may connect. Left out, all may; with an empty list, none.
        type: list
        elements: str
  close:
    description: Rules of this owner to close even with O(prune=false), unless they are in O(rules).
    type: list
    elements: dict
    suboptions: *rule
    version_added: 1.1.0
  prune:
    description: Close this owner's rules that are not in O(rules). With V(false), rules are only added.
    type: bool
    default: true
  zones:
    description:
      - The firewalld zones to open the ports in.
      - Left out, they are the default zone and the active ones other than C(block), C(drop) and C(trusted).
    type: list
    elements: str
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
  diff_mode:
    description: Reports what it changed in diff mode.
    support: full
notes:
  - Needs root, in check mode too.
  - A ruleset written for nftables is read and never changed. Where it drops a port, a warning gives the rule to add.
  - The ports are opened behind the chains of network plugins, so their policies still apply.
"""

EXAMPLES = r"""
- name: Open a router's ports, and its stats port to the cluster alone
  berth.openshift.host_firewall:
    owner: production
    rules:
      - ports: [80, 443]
      - ports: [1936]
        sources: [192.0.2.0/24, 10.128.0.0/14]
  become: true

- name: Close them again
  berth.openshift.host_firewall:
    owner: production
    rules: []
  become: true
"""

RETURN = r"""
added:
  description: The rules that this owner did not have before. As O(close), they take the change back.
  returned: success
  type: list
  elements: dict
  version_added: 1.1.0
dropped:
  description:
    - The ports that stay closed, because of a rule that this module does not change.
    - Each has C(first), C(last), C(protocol), C(ip_version), the C(rule) that drops it, and the C(fix).
  returned: success
  type: list
  elements: dict
firewall:
  description: The active firewall, V(firewalld), V(iptables), V(nftables) or V(none).
  returned: success
  type: str
via:
  description: V(python) when the module ran on the host, V(shell) when its shell was used.
  returned: success
  type: str
"""

from ..module_utils._firewall import ARGUMENTS, set_openings
from ..module_utils._preparation_module import run_module


def main() -> None:
    run_module(ARGUMENTS, set_openings)


if __name__ == "__main__":
    main()
