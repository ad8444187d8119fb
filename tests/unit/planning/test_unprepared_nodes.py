"""A change of ports while some node's firewall is out of reach."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import WAIVABLE
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.reports import DroppedPorts, HostReport
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.nodes import Host
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.node_work import (
    closed_to_new_ports,
    dropped_new_ports,
    preparation_of,
    rules_to_try,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.planner import make_plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site

from tests.unit.planning.test_incumbents import CORDONED, cluster

UNREADY = {"taints": [{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]}


def without_n1(ports, first_node=None, has_firewall=True, dropped=()):
    variables = {
        "openshift_hosted_routers": [{"name": "a", "ports": ports}],
        "berth_snapshot": cluster([{"name": "a"}], first_node, ["n1", "n2"]),
    }
    wanted = read_inventory(Given(variables, [Host(name, frozenset({"nodes"}), {}) for name in ("n1", "n2")]), WAIVABLE)
    report = HostReport("n2", (32768, 60999), (), True, {}, has_firewall=has_firewall, dropped=dropped)
    site = Site(wanted, None, {"n1": "the host is unreachable", "n2": report})
    return make_plan(wanted, site, {}), site, wanted.settings


@pytest.mark.parametrize(
    ("ports", "first_node", "has_firewall", "is_error"),
    [
        ([81, 443], None, True, True),
        ([81, 443], CORDONED, True, True),
        ([81, 443], UNREADY, True, False),
        ([81, 443], None, False, False),
        ([80, 443], None, True, False),
    ],
)
def test_a_node_that_would_answer_on_neither_port(ports, first_node, has_firewall, is_error):
    found = closed_to_new_ports(*without_n1(ports, first_node, has_firewall))
    assert [(each.severity, each.nodes, each.port) for each in found] == [("error", ("n1",), 81)] * is_error


@pytest.mark.parametrize(("unfinished", "ports"), [((), ["81", "443"]), ({"default/a"}, ["80", "81", "443"])])
def test_old_ports_stay_open_while_old_pods_serve(unfinished, ports):
    assert preparation_of(*without_n1([81, 443]), unfinished)["n2"]["open"][0]["ports"] == ports


@pytest.mark.parametrize(
    ("port", "protocol", "version", "is_error"),
    [(81, "tcp", 4, True), (81, "udp", 4, False), (81, "tcp", 6, False), (443, "tcp", 4, False)],
)
def test_a_move_to_a_port_that_a_node_drops(port, protocol, version, is_error):
    drop = DroppedPorts(port, port, protocol, version, "a chain", "Run `nft`")
    planned, site, settings = without_n1([81, 443], dropped=(drop,))
    assert rules_to_try(planned, site, settings)["n2"][0]["ports"] == ["81", "443"]
    found = [(each.severity, each.cause, each.fix) for each in dropped_new_ports(planned, site)]
    assert found == [("error", "default/a would stop answering on n2, where a chain drops 81", "Run `nft`.")] * is_error
