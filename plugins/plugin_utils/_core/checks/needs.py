"""What a check cannot run without. Each function returns why the check is skipped, or nothing when it can run."""

from __future__ import annotations

from collections.abc import Callable

from .check_input import CheckInput

Need = Callable[[CheckInput], str]


def host_sockets(given: CheckInput) -> str:
    if not given.wanted.settings.check_hosts:
        return "berth_check_hosts is false"
    return "" if given.site.probed else "no host was read; `preflight` reads those of the inventory"


def routes(given: CheckInput) -> str:
    known = given.site.existing.knows("Route")
    return "" if known else "no Routes are known; they come from the cluster or berth_snapshot"


def openshift(given: CheckInput) -> str:
    return "" if given.plan.platform == "openshift" else "plain Kubernetes has no SCCs"
