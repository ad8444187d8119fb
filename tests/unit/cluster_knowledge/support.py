"""Plans and audits of brought manifests against a snapshot."""

import json

from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import WAIVABLE
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import clone, new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.audit import make_audit
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.planner import make_plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site

from tests.unit.placement.support import node


def planned(manifests, snapshot=(), hosts=(), entry=None, **variables):
    variables = {
        "berth_platform": "kubernetes",
        "berth_operators": [{"name": "vendor", "manifests": clone(list(manifests)), **(entry or {})}],
        **({"berth_snapshot": clone(list(snapshot))} if snapshot else {}),
        **variables,
    }
    wanted = read_inventory(Given(variables, hosts), WAIVABLE)
    return make_plan(wanted, Site(wanted), {}).plan


def audited(snapshot, **variables):
    variables = {"berth_platform": "kubernetes", "berth_snapshot": clone(list(snapshot)), **variables}
    wanted = read_inventory(Given(variables), WAIVABLE, workloads=False)
    return make_audit(wanted, Site(wanted))


def of(plan, check):
    return [finding for finding in plan.findings if finding.check == check]


def severities(plan, check):
    return " ".join(finding.severity for finding in of(plan, check))


def unchecked(plan, check):
    return "; ".join(skipped.reason for skipped in plan.skipped if skipped.check == check)


def machine(name="n1", labels=None, address="192.0.2.1", allocatable=None, **info):
    status = {"addresses": [{"type": "InternalIP", "address": address}], "nodeInfo": info}
    return node(name, labels) | {"status": status | ({"allocatable": allocatable} if allocatable else {})}


def server(distribution, *arguments, labels=None):
    made = machine("s1", {"node-role.kubernetes.io/control-plane": "true", **(labels or {})})
    made["metadata"]["annotations"] = {f"{distribution}.io/node-args": json.dumps(["server", *arguments])}
    return made


def service(name, *ports, namespace="ns", **spec):
    return new_object("v1", "Service", name, namespace, spec={"ports": list(ports), **spec})


def main_container(manifest):
    return manifest["spec"]["template"]["spec"]["containers"][0]
