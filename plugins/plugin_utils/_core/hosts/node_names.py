"""Works out which inventory host is which node."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from ipaddress import ip_address

from ..model.nodes import HOSTNAME, Fleet

_Names = Mapping[str, set[str]]


def match_hosts(fleet: Fleet, hosts: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Maps node names to inventory hosts. `hosts` gives each host's other names and addresses.

    The strongest evidence goes first. A node that could be two hosts, or a host that could be two nodes, is left out.
    """
    names = {node.name: _normal([node.name]) for node in fleet.nodes}
    labels = {node.name: _normal([node.labels.get(HOSTNAME, "")]) for node in fleet.nodes}
    addresses = {node.name: _normal(node.addresses) for node in fleet.nodes}
    host_names = {host: _normal([host]) for host in hosts}
    aliases = {host: _normal([host, *others]) for host, others in hosts.items()}
    everything = {name: names[name] | labels[name] | addresses[name] for name in names}

    matched: dict[str, str] = {}
    for of_nodes, of_hosts in ((names, host_names), (names, aliases), (labels, aliases), (addresses, aliases)):
        _accept(matched, _pairs(of_nodes, of_hosts))
    # A short name stands for a long one, but n1.east never stands for n1.west.
    _accept(matched, _pairs(_shortened(everything), aliases) | _pairs(everything, _shortened(aliases)))
    return dict(sorted(matched.items()))


def _pairs(of_nodes: _Names, of_hosts: _Names) -> set[tuple[str, str]]:
    hosts_by_name = defaultdict(list)
    for host, names in of_hosts.items():
        for name in names:
            hosts_by_name[name].append(host)
    return {(node, host) for node, names in of_nodes.items() for name in names for host in hosts_by_name.get(name, ())}


def _accept(matched: dict[str, str], pairs: set[tuple[str, str]]) -> None:
    taken = set(matched.values())
    hosts_of, nodes_of = defaultdict(list), defaultdict(list)
    for node, host in pairs:
        if node not in matched and host not in taken:
            hosts_of[node].append(host)
            nodes_of[host].append(node)
    matched.update({node: hosts[0] for node, hosts in hosts_of.items() if len(hosts) == len(nodes_of[hosts[0]]) == 1})


def _normal(names: Iterable[str]) -> set[str]:
    found = set()
    for name in names:
        text = name.strip().lower().rstrip(".")
        found.add(_address(text) or text)
    # Every machine answers to these, and so does a tunnel to any other.
    return found - {"", "127.0.0.1", "::1"}


def _shortened(names_of: _Names) -> _Names:
    return {
        owner: {name.partition(".")[0] for name in names if "." in name and not _address(name)}
        for owner, names in names_of.items()
    }


def _address(text: str) -> str:
    if ":" not in text and not text[:1].isdigit():
        return ""
    try:
        return str(ip_address(text.strip("[]")))
    except ValueError:
        return ""
