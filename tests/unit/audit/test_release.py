"""Which release an audit takes for routers whose image has no tag."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import WAIVABLE
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.audit import make_audit
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site

from tests.unit.discovery.support import node, plain_router
from tests.unit.planning.support import plan

IMAGE = "quay.io/openshift-release-dev/ocp-v4.0-art-dev@sha256:" + "0" * 64


def nodes(*kubelets):
    made = [node(f"n{at}", **{"node.openshift.io/os_id": "rhcos"}) for at in range(len(kubelets))]
    return [one | {"status": {"nodeInfo": {"kubeletVersion": v}}} for one, v in zip(made, kubelets, strict=True)]


@pytest.mark.parametrize(
    ("there", "release", "clashes"),
    [
        ([node("n1")], "4.16", set()),
        (nodes("v1.23.5+3afdacb"), None, set()),
        (nodes("v1.29.6", "v1.22.8"), None, {10443, 10444}),
        (nodes("v1.29.6"), "4.9", {10443, 10444}),
        ([node("n1")], None, {10443, 10444}),
    ],
)
def test_the_users_release_or_else_the_nodes(there, release, clashes):
    other = plain_router("other", image=IMAGE, env=[{"name": "ROUTER_SERVICE_NAME", "value": "other"}], ports=[])
    variables = {"berth_snapshot": [*there, plain_router(image=IMAGE), other], "openshift_release": release}
    wanted = read_inventory(Given(variables), WAIVABLE, workloads=False)
    findings = make_audit(wanted, Site(wanted)).findings
    assert {finding.port for finding in findings if finding.check == "port-conflict"} == clashes


def test_the_nodes_release_changes_no_manifest():
    shards = [{"name": "a", "selector": "kubernetes.io/os=linux"}]
    known, unknown = (plan(shards, 0, berth_snapshot=there) for there in (nodes("v1.29.6"), [node("n0")]))
    assert known.plan.objects == unknown.plan.objects
