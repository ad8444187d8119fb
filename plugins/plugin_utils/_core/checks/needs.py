"""What a check needs to see.

A prerequisite returns why the check cannot run at all. A part returns its name when the check runs without it, though
it could have changed the verdict. Both return nothing when all is there.
"""

from __future__ import annotations

from collections.abc import Callable

from ..model.namespaces import SCC_KIND, Namespaces
from ..placement.versions import is_from_pods
from .check_input import CheckInput

Prerequisite = Callable[[CheckInput], str]
Part = Callable[[CheckInput], str]


def host_sockets(given: CheckInput) -> str:
    """Needs the sockets of some node."""
    if given.site.probed and not given.site.fleet:
        return "no nodes are known, so no node's sockets were read"
    if given.site.probed or given.site.reports or given.site.unusable_sockets:
        return ""
    if not given.wanted.settings.check_hosts:
        return "berth_check_hosts is false; `berth_probe: pod` reads the nodes' sockets without SSH"
    playbook = "audit" if given.run == "audit" else "preflight"
    return f"no node's sockets were read; run `{playbook}` over SSH or with `berth_probe: pod`"


def routes(given: CheckInput) -> str:
    """Needs the cluster's Routes."""
    known = given.site.existing.knows("Route")
    return "" if known else "no Routes are known; they come from the cluster or berth_snapshot"


def openshift(given: CheckInput) -> str:
    """Needs the platform to be OpenShift."""
    return "" if given.plan.platform == "openshift" else "plain Kubernetes has no SCCs"


def pods(given: CheckInput) -> str:
    if given.site.existing.is_incomplete:
        return "uncollected objects"
    return "pods" if given.workloads and not given.site.existing.knows("Pod") else ""


def port_holders(given: CheckInput) -> str:
    return pods(given) if any(workload.claims for workload in given.workloads) else ""


def controllers(given: CheckInput) -> str:
    """The objects that say how many pods are wanted, and how they are replaced. Pods alone do not."""
    kinds = {one.kind for one in given.plan.running if is_from_pods(one)}
    return "" if all(map(given.site.existing.knows, kinds)) else "workloads"


def nodes(given: CheckInput) -> str:
    """The Node objects. An inventory's hosts show no taints, addresses or distribution."""
    return "nodes" if given.workloads and not given.site.existing.all("Node") else ""


def port_nodes(given: CheckInput) -> str:
    return nodes(given) if any(workload.claims for workload in given.workloads) else ""


def namespaces(given: CheckInput) -> str:
    return "namespaces" if given.workloads and not given.site.existing.knows("Namespace") else ""


def sccs(given: CheckInput) -> str:
    """The cluster's own SCCs. Without them, a plan goes by the stock ones."""
    known = Namespaces(given.admission_objects, given.site.existing)
    applies = any(not known[one.namespace].skips_sccs and one.kind != "IngressController" for one in given.workloads)
    return "SCCs" if applies and not given.site.existing.knows(SCC_KIND) else ""
