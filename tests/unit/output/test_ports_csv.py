import csv
import io

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.nodes import Fleet, Node
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.ports_csv import ports_csv

from tests.unit.output.plans import claim, fleet_plan, hostile_plan, plan_of, small_plan, workload


def rows(plan, delimiter=","):
    return list(csv.reader(io.StringIO(ports_csv(plan).encode().decode()), delimiter=delimiter))[1:]


def test_a_row_for_each_port_of_each_group():
    lines = ports_csv(small_plan()).splitlines()
    assert lines[:4] == [
        "node group,port,protocol,address,holder,purpose",
        "pool=master (m1),8443,TCP,0.0.0.0,default/cloud,api",
        "pool=master (m1),9100,TCP,0.0.0.0,default/exporter,metrics",
        "pool=master (m1),40000,UDP,0.0.0.0,default/cloud,gossip",
    ]
    assert "pool=edge (n1 and n2),10444,TCP,127.0.0.1,default/public,sni" in lines
    assert [row[1] for row in rows(small_plan()) if row[0] == "pool=inner (n10)"] == ["80", "443", "1936", "9100"]


def test_what_every_node_of_a_fleet_runs_is_listed_once():
    found = rows(fleet_plan(60, 6, 6, daemon_sets=1))
    assert [row[0] for row in found if row[1] == "9000"] == ["all nodes (node-0, node-1, node-10 and 57 more)"]
    assert len(found) == 6 * 5 + 1


def test_groups_are_named_by_a_selector_that_picks_exactly_them():
    labels = {"a": {"x": "1", "y": "1"}, "b": {"x": "1", "y": "2"}, "c": {"x": "1"}, "d": {}}
    fleet = Fleet(Node(*item) for item in labels.items())
    selectors = [{"x": "1"}, {"y": "1"}, {}, {"x": "9"}]
    plan = plan_of(fleet, [workload(fleet, f"w{n}", one, claim("p", 90 + n)) for n, one in enumerate(selectors)])
    assert [(row[0], row[1]) for row in rows(plan)] == [
        ("x=1,y=1 (a)", "90"),
        ("x=1,y=1 (a)", "91"),
        ("x=1,y=1 (a)", "92"),
        ("x=1,y!=1 (b and c)", "90"),
        ("x=1,y!=1 (b and c)", "92"),
        ("!x (d)", "92"),
        ("no node", "93"),
    ]


def test_without_nodes_the_selector_stands_for_the_group():
    fleet = Fleet(())
    held = claim("stats", 1936, bound=False)
    plan = plan_of(fleet, [workload(fleet, "a", {"pool": "edge"}, held), workload(fleet, "b", {}, claim("", 81))])
    assert [(row[0], row[5]) for row in rows(plan)] == [
        ("pool=edge", "stats (held, not bound)"),
        ("any node", "ports."),
    ]


@pytest.mark.parametrize("delimiter", ",;")
@pytest.mark.parametrize("text", ["=A1", "+A1", "-A1", "@A1", "\t=A1", "\r=A1", "x\n=A1", 'x",=A1', 'x;"=A1', "x; =A1"])
def test_no_cell_is_a_formula(text, delimiter):
    fleet = Fleet([Node(text, {text: "1"}), Node("other", {})])
    found = rows(plan_of(fleet, [workload(fleet, "a", {text: "1"}, claim(text, 80), namespace=text)]), delimiter)
    assert len(found) == 1
    assert "A1" in found[0][-1]
    assert not [cell for cell in found[0] if cell.lstrip().startswith(tuple("=+-@"))]


def test_control_characters_break_no_row():
    found = rows(hostile_plan())
    assert [len(row) for row in found] == [6] * 4
    assert all(cell.isprintable() for row in found for cell in row)
