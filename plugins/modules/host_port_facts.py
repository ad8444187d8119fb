#!/usr/bin/python
"""Reports a host's sockets and source ports."""

DOCUMENTATION = r"""
module: host_port_facts
short_description: Report every socket of a host, with its process and pod
version_added: 1.0.0
author: The berth maintainers (!UNKNOWN)
description:
  - Reports TCP, UDP and SCTP sockets over IPv4 and IPv6 in every state, and the source and reserved ports.
  - Reads C(/proc) and asks the kernel over netlink. It needs no C(ss) or C(netstat), opens no port and changes nothing.
  - Where the host has no Python that this ansible-core supports, the same facts are read through its shell.
  - More than 100 connections that differ only in the client's end become one entry, which lists those ends.
  - Without root it finds every port, but only the owners of the user's own sockets.
options:
  compact:
    description:
      - Report only the sockets that stand in the way of a bind. Accepted and closing connections are left out.
      - Outgoing connections from one process to one peer become one entry, however few they are.
    type: bool
    default: false
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
  diff_mode:
    description: Reports what it changed in diff mode.
    support: N/A
    details: It changes nothing.
notes:
  - A TCP socket that is only bound is seen on Linux 6.8 or later, and not through the shell.
"""

EXAMPLES = r"""
- name: Read the sockets
  berth.openshift.host_port_facts:
    compact: true
  become: true

- name: Show who holds port 80
  ansible.builtin.debug:
    msg: "{{ ansible_facts.berth_host_ports.sockets | selectattr('port', 'eq', 80) }}"
"""

RETURN = r"""
via:
  description: V(python) when the module ran on the host, V(shell) when its shell was used.
  returned: success
  type: str
ansible_facts:
  description: The facts.
  returned: success
  type: dict
  contains:
    berth_host_ports:
      description: The host's ports.
      type: dict
      contains:
        hostname:
          description: The kernel's host name.
          type: str
        addresses:
          description: The host's IP addresses, without loopback and IPv6 link-local ones.
          type: list
          elements: str
        local_port_range:
          description: The first and the last source port.
          type: list
          elements: int
          sample: [32768, 60999]
        reserved_ports:
          description: The first and the last port of each reserved range.
          type: list
          elements: list
          sample: [[49500, 49500]]
        owners_known:
          description: Whether the processes of all users could be read.
          type: bool
        socket_count:
          description: The number of sockets, with those that O(compact) leaves out.
          type: int
        sockets:
          description: The sockets, by protocol and port.
          type: list
          elements: dict
          contains:
            protocol:
              description: V(TCP), V(UDP) or V(SCTP).
              type: str
            address:
              description: The local address. An IPv4-mapped one is given as IPv4.
              type: str
            port:
              description: The local port.
              type: int
            state:
              description: The kernel's state, such as V(LISTEN) or V(TIME_WAIT); V(UNCONNECTED) for UDP; or V(BOUND).
              type: str
            role:
              description: V(listener), V(bound), V(outgoing), V(accepted) or V(closing). The first three hold the port.
              type: str
            peer:
              description: The other end as address and port, or null.
              type: str
            uid:
              description: The user who made the socket.
              type: int
            pid:
              description: The process, or null when it is unknown or the socket is the kernel's.
              type: int
            process:
              description: The name of the process, or null.
              type: str
            pod_uid:
              description: The UID of its pod, or null. A static pod's is its C(kubernetes.io/config.hash).
              type: str
            v6only:
              description: Whether the socket leaves IPv4 free; null when that is unknown.
              returned: for the address V(::)
              type: bool
            other_pids:
              description: The other processes that have the socket open.
              returned: when there are any
              type: list
              elements: int
            other_ports:
              description: The source ports of the other connections that this entry stands for, joined by commas.
              returned: when there are any
              type: str
            other_peers:
              description: The peers of the other connections to this port that it stands for, joined by commas.
              returned: when there are any
              type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._port_facts import ARGUMENTS, Unreadable, build_facts, read_this_host


def main() -> None:
    module = AnsibleModule(argument_spec=ARGUMENTS, supports_check_mode=True)
    try:
        facts = build_facts(read_this_host(), module.params["compact"])
    except Unreadable as error:
        module.fail_json(msg=str(error), via="python")
    module.exit_json(changed=False, via="python", ansible_facts={"berth_host_ports": facts})


if __name__ == "__main__":
    main()
