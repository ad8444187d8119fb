import csv
from pathlib import Path

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.port_reserved import check_port_reserved
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.port_unregistered import (
    check_port_unregistered,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.nodes import Fleet, Node
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.sockets import Claim, Socket
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ports.registry import Registry
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ports.registry_entries import read_site_entries
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.fields import Fields

from tests.unit.ports.claims_support import FLEET, ROLE, how_to_move, listening

SOURCE = Path(__file__).parents[4] / "shared/facts/host-port-registry.csv"
OPEN_PORTS = SOURCE.with_name("open-ports-4.csv")
EVERYWHERE = "infra master worker"


def read(given):
    findings = []
    return read_site_entries(Fields({"reserved": given}, "", findings), "reserved"), findings


def registry(release="4.16", site=(), platform="openshift", fleet=FLEET):
    entries, findings = read(list(site))
    assert not findings
    return Registry(fleet, platform, release, entries)


def verdict(workload, known):
    found = check_port_reserved([workload], known, how_to_move)
    return "; ".join(" ".join((finding.severity, *finding.nodes)) for finding in found)


@pytest.mark.parametrize(
    ("address", "release", "expected"),
    [
        (":6443", "4.16", "error master"),
        (":6443", None, "warning master"),
        (":2379", None, "error master"),
        (":10250", None, f"error {EVERYWHERE}"),
        (":22", "4.20", f"error {EVERYWHERE}"),
        (":9637", "4.18", f"error {EVERYWHERE}"),
        (":9637", "4.16", f"warning {EVERYWHERE}"),
        (":9743", "4.14", "error master"),
        (":9743", "4.13", ""),
        (":6443", "3.11", ""),
        (":8443", "3.11", "error master"),
        (":8443", None, "warning master"),
        (":8443", "4.16", ""),
        (":9258", "4.8", ""),
        (":9258", "4.9.0", "error master"),
        (":9258", None, "warning master"),
        (":9101", "4.16", f"error {EVERYWHERE}"),
        (":9101", "4.20", f"warning {EVERYWHERE}"),
        (":9101", "4.21", f"error {EVERYWHERE}"),
        ("192.0.2.1:9101", "4.21", ""),
        (":9210", "4.16", f"warning {EVERYWHERE}"),
        (":9443", "4.16", "error master"),
        ("192.0.2.1:9977", "4.16", ""),
        (":6081", "4.16", ""),
        ("udp://:6081", "4.16", f"error {EVERYWHERE}"),
        (":80", None, "error infra"),
    ],
)
def test_platform_entries(address, release, expected):
    workload = listening(address)
    assert verdict(workload, registry(release)) == expected
    assert registry(release).reserves(workload, workload.claims[0].socket) == bool(expected)


def test_plain_kubernetes():
    known = registry(None, platform="kubernetes")
    assert [verdict(listening(f":{port}"), known) for port in (6443, 9100, 80)] == ["error master", "", ""]


def test_routers_may_be_on_any_worker_without_infra_nodes():
    assert verdict(listening(":443", nodes=1), registry(fleet=Fleet([Node("a", {})]))) == "warning a"


@pytest.mark.parametrize(
    ("port", "fields"),
    [
        (9100, {"name": "node-exporter", "namespace": "openshift-monitoring"}),
        (9100, {"registered_as": ("node-exporter",)}),
        (9258, {"name": "cloud-controller-manager-operator", "namespace": "openshift-ccm"}),
        (9120, {"name": "speaker"}),
        (10263, {"name": "azure-cloud-node-manager", "namespace": "openshift-ccm"}),
        (9099, {"name": "cluster-version-operator", "namespace": "openshift-cluster-version"}),
        (10256, {"name": "sdn", "namespace": "openshift-sdn"}),
        (1936, {"is_router": True}),
        (6443, {"namespace": "openshift-etcd", "where": ""}),
        (9999, {"namespace": "kube-system", "where": ""}),
    ],
)
def test_owners_and_the_platform_raise_nothing(port, fields):
    workload = listening(f":{port}", **fields)
    assert verdict(workload, registry(None)) == ""
    assert not list(check_port_unregistered([workload], registry(None)))


@pytest.mark.parametrize(
    ("selector", "expected"), [({ROLE + "master": ""}, "error"), ({ROLE + "infra": ""}, ""), ({}, "warning")]
)
def test_no_node_list(selector, expected):
    assert verdict(listening(":6443", nodes=0, selector=selector), registry(fleet=Fleet([]))) == expected


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (7000, f"error {EVERYWHERE}"),
        ({"range": "6000-8000", "nodes": "masters"}, "error master"),
        ({"range": [6000, 8000], "selector": "disk=ssd"}, "error worker"),
        ({"ports": [6000, 8000]}, ""),
        ({"first": 6000, "last": 8000, "role": ["infra", "compute"]}, "error infra worker"),
        ({"ports": "22, 7000/tcp", "protocol": "udp", "nodes": {"disk": "ssd"}}, "error worker"),
        ({"port": 7000, "protocol": "UDP"}, ""),
        ({"port": "7000", "protocol": "both", "only_with": "backups"}, f"warning {EVERYWHERE}"),
        ({"port": 7000, "name": "app"}, ""),
        ({"port": 7000, "owner": "ns/app"}, ""),
    ],
)
def test_site_entries(entry, expected):
    assert verdict(listening(":7000"), registry(site=[entry])) == expected


def test_a_site_may_give_one_port_to_two_owners():
    site = [{"port": 7000, "owner": "app", "nodes": "worker"}, {"port": 7000, "owner": "b", "nodes": "worker,master"}]
    assert verdict(listening(":7000", nodes=FLEET.named(["worker"])), registry(site=site)) == ""
    assert verdict(listening(":7000"), registry(site=site)) == "error master worker"


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"owner": "a"}, "reserved[0]: it names no port"),
        ({"port": 70000}, 'reserved[0].port[0]: "70000" is not a port'),
        ({"range": "9-1"}, 'reserved[0].range[0]: "9-1" is not a range of ports'),
        ({"port": 1, "ownr": "a"}, "reserved[0].ownr: this key is unknown; the nearest is owner"),
        ({"port": 1, "protocol": "icmp"}, 'reserved[0].protocol[0]: "icmp" is not a choice here'),
    ],
)
def test_bad_site_entries(entry, message):
    entries, findings = read([entry])
    assert (entries, [finding.message for finding in findings]) == ((), [message])


def test_reserved_wording():
    site = [{"port": 7000, "owner": "backup", "nodes": "worker", "reason": "nightly"}]
    (finding,) = check_port_reserved([listening(":7000")], registry(site=site), how_to_move)
    assert finding.cause == (
        "ns/app needs 7000/TCP (main) on worker, but reserved[0] reserves it for backup on worker nodes (nightly)"
    )
    assert finding.fix == "Move 7000.\nIf it is that owner, in berth_operators[0] set:\n  registered_as: backup"


def test_unregistered():
    assigned = listening(":1", claims=(Claim("metrics", Socket(9002), "assigned", ""),))
    (finding,) = check_port_unregistered([listening(":9440"), assigned, listening(":9100")], registry())
    assert (finding.severity, finding.port) == ("warning", 9440)
    assert finding.fix.endswith("- port: 9440\n    owner: app")
    assert not list(check_port_unregistered([listening(":9440")], registry(site=[{"port": 9440, "owner": "app"}])))


@pytest.mark.skipif(not SOURCE.exists(), reason="../shared with the source table is absent")
def test_agrees_with_the_source_table():
    rows = [row for row in csv.DictReader(SOURCE.read_text().splitlines()) if row["nodes"] != "router"]
    assert rows
    for row in rows:
        known = registry(row["since"] or "4.1")
        socket = Socket(int(row["last"]), row["protocol"])
        holds = [hold for hold in known.holds(listening(":1"), socket) if hold.entry.owner == row["process"]]
        # The table does not say that the owners of these three run on the control plane only.
        everywhere = row["nodes"] == "all" and socket.port not in (9443, 9977, 11443)
        nodes = FLEET.all if everywhere else FLEET.control_plane
        assert [(hold.nodes, bool(hold.doubt), hold.entry.address != "0.0.0.0") for hold in holds] == [
            (nodes, bool(row["only_with"]), row["loopback"] == "yes")
        ], row


@pytest.mark.skipif(not OPEN_PORTS.exists(), reason="../shared with the open ports of real clusters is absent")
def test_every_port_that_a_real_cluster_has_open_is_held():
    for row in csv.DictReader(OPEN_PORTS.read_text().splitlines()):
        socket = Socket(int(row["port"]), row["protocol"], "192.0.2.1")
        node = "infra" if row["owner"] == "router-default" else row["role"]
        for release in row["releases"].split():
            assert registry(release).holds(listening(":1", nodes=FLEET.named([node])), socket), (row, release)


@pytest.mark.parametrize(
    "fields", [{"name": "node-exporter"}, {"listed_as": "node-exporter", "namespace": "openshift-a"}]
)
def test_the_owners_name_alone_is_a_warning(fields):
    (finding,) = check_port_reserved([listening(":9100", **fields)], registry(), how_to_move)
    assert finding.severity == "warning"
    assert "registered_as: node-exporter" in finding.fix


def test_a_shard_meets_an_api_server_on_443():
    known = Registry(FLEET, "openshift", "3.11", (), api_port=443)
    assert verdict(listening(":443", is_router=True), known) == "error master"
