"""The kernel's tables, the part that each socket plays, and the facts built from them."""

import pytest
from ansible_collections.berth.openshift.plugins.module_utils import _port_facts
from ansible_collections.berth.openshift.plugins.module_utils._socket_owners import Owner, owner_of, pod_uid_of
from ansible_collections.berth.openshift.plugins.module_utils._socket_table import (
    SocketEntry,
    parse_tables,
    role_finder,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.reports import parse_report

UID = "0a1b2c3d-1111-2222-3333-444455556666"
CONTAINER = "c" * 64


def table(*rows):
    lines = [f"0: {ends} {state} 0:0 00:0 0 1001 0 77 1 0000 100 0" for ends, state in rows]
    return "\n".join(["sl local_address rem_address st", *lines])


def tcp(port, state="ESTABLISHED", peer=0, address="10.0.0.1", peer_address="10.0.0.2", inode="7"):
    return SocketEntry("TCP", address, port, state, peer_address, peer, 0, inode)


def facts(entries, compact=False, files=(), is_root=True, denied=False):
    known = {_port_facts.PORT_RANGE: "32768\t60999\n", **dict(files)}
    reading = _port_facts.HostReading(lambda path: known.get(path, ""), entries, {}, {}, is_root, denied)
    return _port_facts.build_facts(reading, compact)


@pytest.mark.parametrize(
    ("name", "order", "written", "address"),
    [
        ("tcp", "little", "0100007F", "127.0.0.1"),
        ("tcp", "big", "7F000001", "127.0.0.1"),
        ("tcp6", "little", "0" * 32, "::"),
        ("tcp6", "little", "B80D0120000000000000000001000000", "2001:db8::1"),
        ("tcp6", "big", "20010DB8000000000000000000000001", "2001:db8::1"),
        ("tcp6", "little", "0000000000000000FFFF00000100000A", "10.0.0.1"),
    ],
)
def test_addresses(name, order, written, address):
    row = (f"{written}:0050 {written}:C15C", "01")
    assert parse_tables({name: table(row, row)}, order) == [
        SocketEntry("TCP", address, 80, "ESTABLISHED", address, 49500, 1001, "77")
    ]


def test_sctp_has_an_entry_for_each_address_and_none_twice_for_a_client():
    endpoints = (
        "ENDPT SOCK STY SST HBKT LPORT UID INODE LADDRS\n"
        "ff01 ff02 2 10 29 3868 0 11 10.0.0.1 2001:0db8:0000:0000:0000:0000:0000:0001\n"
        "ff03 ff04 2 1 30 40000 0 12 0.0.0.0\n"
        "ff05 ff06 2 7 31 3869 0 13 0.0.0.0\n"
    )
    associations = (
        "ASSOC SOCK STY SST ST HBKT ASSOC-ID TX_QUEUE RX_QUEUE UID INODE LPORT RPORT LADDRS <-> RADDRS HBINT\n"
        "ff07 ff04 2 1 3 0 5 0 0 0 12 40000 3868 *10.0.0.1 <-> 10.0.1.2 *10.0.0.2 \t7500 10 10 10 0 0 0\n"
    )
    found = parse_tables({"sctp/eps": endpoints, "sctp/assocs": associations}, "little")
    assert [entry[:6] for entry in found] == [
        ("SCTP", "10.0.0.1", 40000, "ESTABLISHED", "10.0.0.2", 3868),
        ("SCTP", "10.0.0.1", 3868, "LISTEN", "", 0),
        ("SCTP", "2001:db8::1", 3868, "LISTEN", "", 0),
        ("SCTP", "0.0.0.0", 3869, "BOUND", "", 0),
    ]


@pytest.mark.parametrize(
    ("entry", "role"),
    [
        (tcp(80, peer=50000), "accepted"),
        (tcp(80, "CLOSE_WAIT", peer=50000), "accepted"),
        (tcp(8443, peer=50000), "accepted"),  # its listener has closed
        (tcp(49500, peer=2379), "outgoing"),
        (tcp(49500, "SYN_SENT", peer=2379), "outgoing"),
        (tcp(49500, "CLOSE_WAIT", peer=2379), "outgoing"),
        (tcp(10254, peer=2379), "outgoing"),
        (tcp(40000, peer=2379), "outgoing"),  # the listener on 40000 has another address
        (tcp(9000, peer=40000, address="127.0.0.1", peer_address="127.0.0.1"), "outgoing"),
        (tcp(49500, "TIME_WAIT", peer=2379, inode="0"), "closing"),
        (tcp(49500, "FIN_WAIT2", peer=2379, inode="0"), "closing"),
    ],
)
def test_roles(entry, role):
    listeners = [tcp(80, "LISTEN", address="0.0.0.0"), tcp(40000, "LISTEN", address="127.0.0.1")]
    assert role_finder([*listeners, entry], (32768, 60999))(entry) == role


@pytest.mark.parametrize(("count", "compact", "entries"), [(100, False, 301), (101, False, 4), (2, True, 2)])
def test_alike_connections_fold_and_lose_no_port(count, compact, entries):
    clients = range(40000, 40000 + count)
    sockets = [tcp(80, "LISTEN")]
    for port in clients:
        sockets += [tcp(80, peer=port), tcp(port, peer=2379), tcp(port + 1000, "TIME_WAIT", peer=2379, inode="0")]
    found = facts(sockets, compact)
    assert (len(found["sockets"]), found["socket_count"]) == (entries, len(sockets))
    assert {port for _, port in parse_report("n1", found).held} == {80, *clients}
    accepted = [item for item in found["sockets"] if item["role"] == "accepted"]
    peers = {peer for item in accepted for peer in (item["peer"], *item.get("other_peers", "").split(",")) if peer}
    assert peers == (set() if compact else {f"10.0.0.2:{port}" for port in clients})


def test_addresses_and_reservations_of_the_host():
    files = {
        _port_facts.RESERVED_PORTS: "80,7000-7002\n",
        _port_facts.ROUTES: (
            "  |-- 10.0.0.0\n     /24 link UNICAST\n  |-- 10.0.0.1\n     /32 host LOCAL\n"
            "  |-- 127.0.0.1\n     /32 host LOCAL\n"
        ),
        _port_facts.V6_ADDRESSES: f"20010db8{'0' * 23}1 02 40 00 80 eth0\nfe80{'0' * 27}1 02 40 20 80 eth0\n",
    }
    found = facts([], files=files)
    assert (found["addresses"], found["reserved_ports"]) == (["10.0.0.1", "2001:db8::1"], [[80, 80], [7000, 7002]])


@pytest.mark.parametrize(
    ("is_root", "denied", "known"), [(True, False, True), (True, True, False), (False, False, False)]
)
def test_owners_are_known_only_to_an_unhindered_root(is_root, denied, known):
    assert facts([tcp(80, "LISTEN")], is_root=is_root, denied=denied)["owners_known"] is known


def test_a_host_without_tables_is_not_a_host_without_sockets():
    with pytest.raises(_port_facts.Unreadable, match="cannot read /proc/net/tcp"):
        _port_facts.read_entries(lambda path: "", "little")


@pytest.mark.parametrize(
    ("cgroup", "uid"),
    [
        (f"0::/kubepods/burstable/pod{UID}/{CONTAINER}", UID),
        (f"0::/kubepods.slice/kubepods-pod{UID.replace('-', '_')}.slice/crio-{CONTAINER}.scope", UID),
        (f"4:cpu:/kubepods/pod{'a' * 32}/{CONTAINER}", "a" * 32),
        (f"0::/k8s.io/{CONTAINER}", UID),
        ("0::/system.slice/httpd.service", None),
    ],
)
def test_pod_of_a_process(cgroup, uid):
    mounts = f"1 2 0:3 /var/lib/kubelet/pods/{UID}/etc-hosts /etc/hosts rw\n"
    assert pod_uid_of(5, {"/proc/5/cgroup": cgroup, "/proc/5/mountinfo": mounts}.get) == uid


def test_a_shared_socket_is_not_blamed_on_systemd_and_names_are_printable():
    assert owner_of([1, 90, 40], lambda path: "web\x1b\n") == Owner(40, "web?", None, (1, 90))


@pytest.mark.parametrize(("connections", "is_unknown"), [([], True), ([tcp(80, peer=40000, inode="8")], False)])
def test_an_ipv4_connection_shows_that_a_listener_takes_both_families(connections, is_unknown):
    files = {_port_facts.PORT_RANGE: "32768 60999"}
    entries = [tcp(80, "LISTEN", address="::", peer_address="::"), *connections]
    reading = _port_facts.HostReading(lambda path: files.get(path, ""), entries, {}, {}, True, False)
    (held,) = parse_report("n1", _port_facts.build_facts(reading, True)).held["TCP", 80]
    assert held.v6only_unknown == is_unknown
