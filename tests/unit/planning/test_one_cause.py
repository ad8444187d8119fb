"""One cause is one finding, and names no more nodes than a line can hold."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.check_outcomes import check_outcomes

from tests.unit.cluster_knowledge.support import audited, planned
from tests.unit.hosts.hosts_runs import sockets
from tests.unit.placement.support import app, node, runs

NODES = [node("n1"), node("n2")]
REGISTRY = [{"port": 9500, "owner": "agent"}]
NEW = app("new", None, ports=[9500])
OWNER = runs(app("agent", None, ports=[9500]), "n1", "n2")
WAIVER = {"reason": "known"}


def errors(plan):
    return [one.check for one in plan.findings if one.severity == "error"]


@pytest.mark.parametrize(
    ("snapshot", "waived", "expected"),
    [
        (OWNER, "", ["port-conflict"]),
        (OWNER, "port-conflict", ["port-reserved"]),
        (OWNER, "port-reserved", ["port-conflict"]),
        ([sockets(name, (9500, {})) for name in ("n1", "n2")], "", ["port-in-use"]),
        # These have a second cause: the port stays reserved when the rival is gone, or where it is absent.
        (runs(app("other", None, ports=[9500]), "n1", "n2"), "", ["port-conflict", "port-reserved"]),
        ([sockets("n1", (9500, {}))], "", ["port-reserved", "port-in-use"]),
    ],
)
def test_a_clash_with_the_owner_of_a_reserved_port_is_one_error(snapshot, waived, expected):
    waivers = [{"check": waived, **WAIVER}] if waived else []
    plan = planned([NEW], [*NODES, *snapshot], berth_reserved_ports=REGISTRY, berth_waive=waivers)
    assert errors(plan) == expected
    assert not next(result for result in check_outcomes(plan) if result.check == "port-reserved").has_passed


def test_an_audit_says_it_once_too():
    assert errors(audited([*NODES, *OWNER, NEW], berth_reserved_ports=REGISTRY)) == ["port-conflict"]


def test_long_node_names_are_counted_and_all_stay_in_the_findings_nodes():
    names = [f"worker-{number}.ci-ln-xj8t7ct-86010.origin-ci-int-aws.dev.example.com" for number in range(6)]
    snapshot = [*map(node, names), *runs(app("old", None, ports=[9500]), *names)]
    (error,) = (one for one in planned([NEW], snapshot).findings if one.severity == "error")
    assert f"each declare 9500/TCP on {names[0]} and 5 more, and" in error.cause
    assert error.nodes == tuple(names)
