"""What a check cannot run without. Each function returns why the check is skipped, or nothing when it can run."""

from __future__ import annotations

from collections.abc import Callable

from .check_input import CheckInput

Prerequisite = Callable[[CheckInput], str]


def host_sockets(given: CheckInput) -> str:
    """Needs the sockets of some node."""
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
