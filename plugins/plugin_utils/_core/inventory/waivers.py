"""Findings that the user has accepted."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from ..model.findings import Finding
from ..model.wording import nearest, show
from ..reading import values
from ..reading.fields import Fields
from ..reading.values import Unusable

WAIVER_KEYS = ("check", "reason", "workload", "port")
# openshift-ansible's own health checks, which share `openshift_disable_check`.
_INSTALLER_CHECKS = (
    "curator diagnostics disk_availability docker_image_availability docker_storage docker_storage_driver "
    "elasticsearch etcd_imagedata_size etcd_traffic etcd_volume fluentd fluentd_config kibana logging "
    "logging_index_time memory_availability ovs_version package_availability package_update package_version sdn"
)


class Waiver(NamedTuple):
    """One entry of `berth_waive`."""

    check: str
    reason: str
    workload: str = ""  # name, or namespace/name
    port: int | None = None

    def covers(self, finding: Finding) -> bool:
        named = any(self.workload in (key, key.partition("/")[2]) for key in finding.workloads)
        return self.check == finding.check and (named or not self.workload) and self.port in (None, finding.port)


def read_waivers(variables: Fields, checks: Mapping[str, bool]) -> tuple[Waiver, ...]:
    """Reads the waivers. `checks` has the name of every check, and whether it can be waived."""
    waivers = []
    for entry in variables.children("berth_waive"):
        entry.reject_unknown(WAIVER_KEYS)
        waiver = Waiver(
            entry.require("check", partial(_check, checks), "", "port-undeclared"),
            entry.require("reason", values.text, "", "why this is acceptable"),
            entry.get("workload", values.word, ""),
            entry.get("port", values.port, None),
        )
        if not entry.faulty:
            waivers.append(waiver)
    disabled = variables.each("openshift_disable_check", partial(_disabled, checks), values.comma_items)
    return (*waivers, *(Waiver(check, "openshift_disable_check") for check in disabled))


def _disabled(checks: Mapping[str, bool], value: Any) -> str | None:
    name = values.word(value)
    is_the_installers = name in _INSTALLER_CHECKS.split() or name.startswith("@") or "*" in name
    return None if is_the_installers else _check(checks, value)


def _check(checks: Mapping[str, bool], value: Any) -> str:
    name = values.word(value).lower().replace("_", "-")
    waivable = [check for check, can_be_waived in checks.items() if can_be_waived]
    if name in waivable:
        return name
    near = nearest(name, waivable)
    cause = "cannot be waived" if name in checks else "is not a check" + (f" (the nearest is {near})" if near else "")
    raise Unusable(f"{show(value)} {cause}", f"Write one of: {', '.join(waivable)}.")
