"""The variables that berth reads, and the ones that only look like them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..model.fix_lines import UNLISTED_SHARD, add_edits, edit_of
from ..model.wording import nearest
from ..reading import values
from ..reading.fields import Fields
from ..reading.values import Unusable
from .settings import TABLE

ROUTER = "openshift_hosted_router"
_SINGULAR = (
    "certificate certificates certificate_from_remote create_certificate edits extended_validation force_subdomain "
    "image name namespace registryurl replicas selector wait"
)
BERTH_VARIABLES = tuple(row.variable for row in TABLE if row.variable.startswith("berth_"))
ROUTER_VARIABLES = (
    f"{ROUTER}s",
    "openshift_hosted_manage_router",
    "openshift_router_selector",
    *(f"{ROUTER}_{name}" for name in _SINGULAR.split()),
)
VARIABLES = frozenset(
    {
        *(name for row in TABLE for name in (row.variable, *row.aliases)),
        *ROUTER_VARIABLES,
        "openshift_disable_check",
        "openshift_hosted_infra_selector",
        "openshift_node_groups",
        "oreg_url",
    }
)
# These may differ between the groups of one cluster.
ABOUT_A_NODE = frozenset(
    {
        "berth_manage_firewall",
        "berth_manage_reservations",
        "berth_source_port_range",
        "berth_trusted_sources",
        "openshift_node_groups",
        "os_firewall_enabled",
        "r_openshift_hosted_router_firewall_enabled",
        "r_openshift_hosted_router_os_firewall_allow",
    }
)
_FACTS = ("berth_host_ports",)
_OURS = re.compile(r"berth_|openshift_hosted_router")
_NEARLY_OURS = re.compile(r"open.*(rout|rotu|ruot)|b[erth]{3,4}_", re.I)


# The options of modules and filters, each with the variable that it stands for.
OPTIONS = {row.option: row.variable for row in TABLE if row.option}


def as_variables(options: Mapping[str, Any]) -> dict[str, Any]:
    """Turns a module's or filter's options into inventory variables.

    A variable's own name serves as an option too, and `variables` holds any number of them.
    """
    variables = dict(values.dictionary(options.get("variables") or {}))
    for name, value in options.items():
        if name not in OPTIONS and name not in VARIABLES and name != "variables":
            near = nearest(name, [*OPTIONS, *VARIABLES], cutoff=0)
            raise Unusable(f"the option {name} is unknown; the nearest is {near}", "Rename or remove it.")
        if name != "variables" and value is not None:
            variables[OPTIONS.get(name, name)] = value
    return variables


def is_ours(name: str) -> bool:
    """Tells whether it is one of berth's own variables or a router variable."""
    return name in BERTH_VARIABLES or name in ROUTER_VARIABLES


def describes_workloads(name: str) -> bool:
    return name == "berth_operators" or (name in ROUTER_VARIABLES and name != f"{ROUTER}_wait")


def is_relevant(name: str) -> bool:
    """Tells whether berth reads this variable, or it looks as if berth should."""
    return name in VARIABLES or _looks_like_ours(name)


def is_unknown(name: str) -> bool:
    """Tells whether it looks like one of berth's variables, and is none."""
    return name not in VARIABLES and _looks_like_ours(name)


def is_near_miss(name: str) -> bool:
    """Tells whether it is unknown, and spelled nearly like a variable that berth reads."""
    return is_unknown(name) and bool(nearest(_in_full(name), VARIABLES, cutoff=0.8))


def _looks_like_ours(name: str) -> bool:
    if name in _FACTS:
        return False
    return bool(_OURS.match(name) or (_NEARLY_OURS.match(name) and nearest(_in_full(name), VARIABLES, cutoff=0.9)))


def _in_full(name: str) -> str:
    """Puts `hosted` back into a name. People leave it out, as the one variable openshift_router_selector does."""
    return name.replace("openshift_router", ROUTER)


def report_unused(variables: Fields) -> None:
    """Warns of each variable that looks like one of berth's and has no effect."""
    for name in sorted(variables.given):
        if is_unknown(name):
            near = nearest(_in_full(name), VARIABLES, cutoff=0)
            cause = f"berth does not know this variable; the nearest is {near}"
            fix = f"Rename it to {near}" if is_near_miss(name) else "Remove it"
            variables.report(name, cause, f"{fix}, or ignore this if it is your own.", "warning")
    forced = f"{ROUTER}_force_subdomain"
    if variables.has(forced):
        env = {"ROUTER_SUBDOMAIN": str(variables.given[forced]), "ROUTER_OVERRIDE_HOSTNAME": "true"}
        key = "spec.template.spec.containers[0].env"
        edits = (edit_of(None, "update", key, {"name": name, "value": value}) for name, value in env.items())
        fix = f"Remove it. To really force host names, {add_edits(UNLISTED_SHARD, *edits)}"
        cause = "it never had an effect in openshift-ansible, and honouring it now would rename live routes"
        variables.report(forced, cause, fix, "warning")
