"""A change of ports while some node's firewall is out of reach."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import WAIVABLE
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.reports import HostReport
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.nodes import Host
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.node_work import (
    closed_to_new_ports,
    preparation_of,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.planner import make_plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site

from tests.unit.planning.test_incumbents import CORDONED, cluster

UNREADY = {"taints": [{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]}


def without_n1(ports, first_node=None, has_firewall=True):
    variables = {
        "openshift_hosted_routers": [{"name": "a", "ports": ports}],
        "berth_snapshot": cluster([{"name": "a"}], first_node, ["n1", "n2"]),
    }
    wanted = read_inventory(Given(variables, [Host(name, frozenset({"nodes"}), {}) for name in ("n1", "n2")]), WAIVABLE)
    report = HostReport("n2", (32768, 60999), (), True, {}, has_firewall=has_firewall)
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
