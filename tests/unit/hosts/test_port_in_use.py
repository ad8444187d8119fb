from dataclasses import replace

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.port_in_use import check_port_in_use
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.reports import parse_report
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.nodes import Fleet, Node
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.sockets import Claim, Socket
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.workload import Workload

FLEET = Fleet(Node(f"n{number}", {}) for number in range(1, 6))
HTTP = Socket(80)


def workload(name="a", socket=HTTP, declared=True, host_network=True, **fields):
    claim = Claim("http", socket, "written", "", socket if declared else None)
    manifest = {"kind": "Deployment", "spec": {"template": {"spec": {"hostNetwork": host_network}}}}
    usual = {"claims": (claim,), "nodes": FLEET.all, "running_on": FLEET.all, "pod_uids": frozenset([f"uid-{name}"])}
    return Workload("Deployment", "ns", name, manifest, **{**usual, **fields})


def check(planned=None, running=(), holders=(), nodes=("n1",), root=True, how_to_move=lambda *_: "Move it.", **held):
    entry = {"protocol": "TCP", "address": "0.0.0.0", "port": 80, "role": "listener", "pid": 7, "process": "httpd"}
    facts = {
        "sockets": [{**entry, **held}],
        "local_port_range": [32768, 60999],
        "reserved_ports": [[40000, 40010]],
        "owners_known": root,
    }
    reports = {name: parse_report(name, facts) for name in nodes}
    return list(check_port_in_use([planned or workload()], FLEET, reports, running, holders, how_to_move))


def test_a_web_server():
    (finding,) = check(workload(where="routers[0]"), how_to_move=lambda _, claim: f"set {claim.name}: 81")
    assert (finding.check, finding.severity, finding.nodes, finding.port) == ("port-in-use", "error", ("n1",), 80)
    assert finding.message == "routers[0]: ns/a needs 80/TCP (http), but on n1 httpd (pid 7) listens on 0.0.0.0:80"
    assert finding.fix == "set http: 81\nOr stop or move httpd, or keep the workload off these nodes with its selector."


def test_a_stolen_port_and_a_fix_that_keeps_other_reservations():
    connection = {"address": "10.0.0.1", "port": 49000, "other_ports": "49500", "peer": "10.0.0.2:2379"}
    (finding,) = check(workload(socket=Socket(49500)), role="outgoing", process="kube-apiserver", **connection)
    assert finding.cause.endswith(
        "kube-apiserver (pid 7) holds it as the source port of a connection from 10.0.0.1:49500 to 10.0.0.2:2379"
    )
    assert "ip_local_reserved_ports=40000-40010,49500`" in finding.fix


@pytest.mark.parametrize(
    ("socket", "held", "clashes"),
    [
        (HTTP, {"address": "127.0.0.1"}, True),
        (HTTP, {"address": "::"}, True),
        (HTTP, {"role": "bound"}, True),
        (HTTP, {"address": "::", "v6only": True}, False),
        (HTTP, {"address": "::1"}, False),
        (HTTP, {"protocol": "UDP"}, False),
        (HTTP, {"role": "accepted"}, False),
        (HTTP, {"role": "closing"}, False),
        (Socket(80, "TCP", "::"), {"address": "::", "v6only": True}, True),
        (Socket(80, "TCP", "127.0.0.1"), {"address": "10.0.0.1"}, False),
        (Socket(80, "TCP", "node"), {"address": "10.0.0.1"}, True),
        (Socket(80, "TCP", "node"), {"address": "127.0.0.1"}, False),
    ],
)
def test_which_sockets_stand_in_the_way(socket, held, clashes):
    assert len(check(workload(socket=socket), **held)) == clashes


@pytest.mark.parametrize(
    ("socket", "v6only", "has_doubt"),
    [(HTTP, None, True), (HTTP, False, False), (Socket(80, "TCP", "::"), None, False)],
)
def test_a_socket_that_may_be_for_ipv6_only(socket, v6only, has_doubt):
    (finding,) = check(workload(socket=socket), address="::", v6only=v6only)
    assert (finding.severity, "unless it is IPv6-only" in finding.cause) == ("error", has_doubt)


def test_only_nodes_where_it_can_land_and_only_ports_that_it_binds():
    assert not check(workload(nodes=FLEET.named(["n2"])))
    assert not check(workload(claims=(Claim("stats", HTTP, "written", "", bound=False),)))


def test_a_fault_on_many_nodes_is_one_finding():
    (finding,) = check(nodes=FLEET.names(FLEET.all))
    assert len(finding.nodes) == 5
    assert finding.cause.endswith("it is also taken on 2 more nodes")


def test_its_own_pod_is_no_conflict_with_or_without_root():
    assert not check(running=[workload()], pod_uid="uid-a")
    assert not check(running=[workload()], root=False, pid=None, process=None)


def test_a_daemon_is_not_taken_for_its_own_crashing_pod():
    assert check(running=[workload()])


def test_without_root_it_says_that_the_owner_is_unknown():
    elsewhere = workload(running_on=FLEET.named(["n2"]))
    (finding,) = check(running=[elsewhere], root=False, pid=None, process=None)
    assert "owner is unknown without root" in finding.cause
    assert "become: true" in finding.fix


def test_another_shards_haproxy():
    other = workload("b", declared=False)
    (finding,) = check(workload(is_router=True), [other], [other], process="haproxy", pod_uid="uid-b")
    assert finding.workloads == ("ns/a", "ns/b")
    assert "of Deployment ns/b" in finding.cause
    assert "serve each other's traffic" in finding.cause


def test_a_pod_that_the_plan_removes_is_no_conflict():
    assert not check(running=[workload("b", declared=False)], pod_uid="uid-b")


@pytest.mark.parametrize(("replicas", "findings"), [(4, 0), (5, 1), (None, 1)])
def test_a_pod_that_the_scheduler_sees_matters_when_it_leaves_no_room(replicas, findings):
    other = workload("b", running_on=FLEET.named(["n1"]))
    assert len(check(workload(replicas=replicas), [other], [other], pod_uid="uid-b")) == findings


def test_a_pod_that_is_not_known():
    assert "in pod uid-z" in check(running=[workload()], pod_uid="uid-z")[0].cause


def test_the_runtime_holds_a_host_port_only_for_a_pod_outside_the_hosts_network():
    mapped = workload(host_network=False)
    assert not check(mapped, [mapped], process="crio")
    assert check(mapped, [replace(mapped, running_on=0)], process="crio")
    assert check(running=[workload()], process="crio")
