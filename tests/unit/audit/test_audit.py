import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.audit.open_sockets import with_open_sockets
from ansible_collections.berth.openshift.plugins.plugin_utils._core.audit.site_entries import site_entries
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks import (
    placement,
    port_conflict,
    port_undeclared,
    rollout,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.check_input import CheckInput
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.port_unregistered import (
    check_port_unregistered,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.reports import HeldSocket, HostReport
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Finding
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.plan import Plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.sockets import Socket
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ports.registry import Registry
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ports.registry_entries import read_site_entries
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.fields import Fields
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site

from tests.unit.placement.support import (
    HOSTNAME,
    Cluster,
    apart_from,
    app,
    brief,
    how_to_move,
    node,
    nodes,
    pods_of,
    runs,
    static_pods,
)


def audit(cluster, check=None, reports=None, unknown=False):
    """No image here is in the catalogue. `unknown` keeps the findings that say so."""
    wanted = read_inventory(Given({}), {}, workloads=False)
    site = Site(wanted, cluster.existing)
    site.reports = reports or {}
    running = tuple(with_open_sockets(cluster.running, site.fleet, site.reports))
    given = CheckInput("audit", Plan(running=running), wanted, site, cluster.placer, how_to_move)
    found = [one for module in (port_undeclared, port_conflict, rollout, placement) for one in module.run(given)]
    found = [one for one in found if isinstance(one, Finding) and check in (None, one.check)]
    return [one for one in found if unknown or "may open host ports" not in one.cause]


def hosts(*sockets):
    """Each socket is (node, workload, port), and may add a protocol and fields."""
    held = {}
    for on, owner, port, *rest in sockets:
        protocol, fields = rest or ("TCP", {})
        socket = HeldSocket(**{"address": "0.0.0.0", "process": "manager", "pod_uid": f"{owner}@{on}"} | fields)
        held.setdefault(on, {}).setdefault((protocol, port), []).append(socket)
    return {on: HostReport(on, (32768, 60999), (), True, ports) for on, ports in held.items()}


def test_a_sound_cluster_has_no_finding():
    cluster = Cluster(
        *nodes(4),
        *runs(app("a", 2, [80]), "n1", "n2"),
        *runs(app("b", 2, [80]), "n3", "n4"),
        *runs(app("exporter", None, [9100]), "n1", "n2", "n3", "n4"),
        *runs(app("proxy", None, namespace="kube-system"), "n1", "n2", "n3", "n4"),
    )
    assert audit(cluster, reports=hosts(("n1", "a", 80), ("n1", "sshd", 22))) == []


@pytest.mark.parametrize(("on", "words"), [("n2", "apart today only by luck"), ("n1", "they share it now on n1")])
def test_an_undeclared_clash_says_whether_it_has_happened(on, words):
    cluster = Cluster(*nodes(2), *runs(app("a", binds=[9440]), "n1"), *runs(app("b", binds=[9440]), on))
    (found,) = audit(cluster, "port-conflict")
    assert brief([found]) == [("error", 9440, "a b", "n1 n2")]
    assert words in found.cause
    assert found.fix.startswith("Move 9440 of b.")
    assert [one.nodes for one in audit(cluster, "port-undeclared")] == [("n1",), (on,)]


def test_pods_that_were_together_before_their_anti_affinity_still_are():
    a = app("a", binds=[9440], affinity=apart_from("b"))
    assert audit(Cluster(*nodes(2), *runs(a, "n1"), *runs(app("b", binds=[9440]), "n2")), "port-conflict") == []
    assert audit(Cluster(*nodes(2), *runs(a, "n1"), *runs(app("b", binds=[9440]), "n1")), "port-conflict")


def test_a_declared_port_that_fits_by_luck():
    cluster = Cluster(*nodes(2), *runs(app("a", 1, [80]), "n2"), *runs(app("b", 1, [80], on={HOSTNAME: "n1"}), "n1"))
    assert brief(audit(cluster)) == [("warning", 80, "a b", "n1")]


def test_pods_that_never_move_do_not_meet_each_other():
    old = pods_of(app("web", 2, binds=[9440]), "n1", "n2", revision="old")
    cluster = Cluster(*nodes(3), *static_pods(app("etcd", binds=[2381]), "n1", "n2"), app("web", 2, [81]), *old)
    assert audit(cluster, "port-conflict") == []


def test_the_hosts_show_ports_that_no_manifest_does():
    cluster = Cluster(*nodes(2), *runs(app("a"), "n1"), *runs(app("b", ports=[8080]), "n2"))
    assert [one.port for one in audit(cluster, unknown=True)] == [None, None]
    found = audit(cluster, reports=hosts(("n1", "a", 8080), ("n2", "b", 8080)), unknown=True)
    assert [(one.check, one.port) for one in found] == [("port-undeclared", 8080), ("port-conflict", 8080)]
    assert "a socket of manager on n1" in found[0].cause


@pytest.mark.parametrize(
    ("sockets", "expected"),
    [
        ([("n1", "a", 49500), ("n2", "a", 49500)], [Socket(49500)]),
        ([("n1", "a", 40001), ("n2", "a", 40002)], []),
        ([("n1", "a", 40001, "UDP", {})], []),
        ([("n1", "a", 900, "TCP", {"role": "outgoing"})], []),
        ([("n1", "a", 53, "UDP", {"address": "127.0.0.1"})], [Socket(53, "UDP", "127.0.0.1")]),
        ([("n1", "a", 53, "TCP", {"address": "10.0.0.1"})], [Socket(53, "TCP", "node")]),
    ],
)
def test_only_lasting_listeners_become_claims(sockets, expected):
    cluster = Cluster(*nodes(2), *runs(app("a", None), "n1", "n2"))
    (seen,) = with_open_sockets(cluster.running, cluster.fleet, hosts(*sockets))
    assert [claim.socket for claim in seen.claims] == expected


def test_a_rollout_that_will_deadlock():
    ours = app("a", 2, [80], strategy={})
    assert audit(Cluster(*nodes(3), *runs(ours, "n1", "n2"))) == []
    assert audit(Cluster(*nodes(2), *pods_of(ours, "n1", "n2"))) == []  # its strategy is not known
    (found,) = audit(Cluster(*nodes(3), *runs(ours, "n1", "n2"), *runs(app("b", 1, [80]), "n3")))
    assert (found.check, found.severity) == ("rollout", "error")
    assert found.fix.endswith(
        "kubectl -n ns patch deployment a --type=merge"
        """ -p '{"spec": {"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}}}'"""
    )


def test_a_daemon_pod_on_a_node_whose_taint_it_does_not_tolerate():
    fleet = node("n1", {}, "node.kubernetes.io/not-ready:NoSchedule"), node("n2", {}, "infra:NoSchedule")
    daemon = app("a", None, [9100], tolerations=[{"key": "kept"}])
    (found,) = audit(Cluster(*fleet, node("n3", {}, "infra:NoSchedule"), *runs(daemon, "n1", "n2")))
    assert brief([found]) == [("warning", None, "a", "n2")]
    assert '[{"key": "kept"}, {"key": "infra", "operator": "Exists", "effect": "NoSchedule"}]' in found.fix


def test_a_snapshot_without_pods_says_what_it_cannot_show():
    assert [one.unchecked for one in audit(Cluster(*nodes(1), app("a", 1, [80])))] == [True]


def test_the_site_entries_read_back_and_register_the_ports():
    role = {"node-role.kubernetes.io/master": "", "edge": "true"}
    dns = {"containerPort": 5353, "protocol": "UDP"}
    cluster = Cluster(*nodes(1, role), *runs(app("a", 1, [dns], ["127.0.0.1:7440"], role), "n1"))
    running = with_open_sockets(cluster.running, cluster.fleet, hosts(("n1", "a", 7001)))

    def unregistered(entries):
        return list(check_port_unregistered(running, Registry(cluster.fleet, "kubernetes", None, entries)))

    written = yaml.safe_dump({"berth_reserved_ports": site_entries(running, unregistered(()) * 2)})
    faults = []
    entries = read_site_entries(Fields(yaml.safe_load(written), "", faults), "berth_reserved_ports")
    assert faults == []
    assert [(one.first, one.protocol, one.address, one.owner) for one in entries] == [
        (5353, "UDP", "0.0.0.0", "ns/a"),
        (7001, "TCP", "0.0.0.0", "ns/a"),
        (7440, "TCP", "127.0.0.1", "ns/a"),
    ]
    assert {term.key: term.values[0] for term in entries[0].selector} == role
    assert unregistered(entries) == []
