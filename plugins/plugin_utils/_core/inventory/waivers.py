"""Findings that the user has accepted."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..model.findings import CHECKS, Finding
from ..model.wording import nearest, show
from ..reading import values
from ..reading.fields import Fields
from ..reading.values import Unusable

WAIVER_KEYS = ("check", "reason", "workload", "port")
# A value that cannot be used, or a cluster that does not answer, leaves nothing to go on with.
WAIVABLE = tuple(check for check in CHECKS if check not in ("input", "ownership"))
# openshift-ansible's own health checks, which share `openshift_disable_check`.
_INSTALLER_CHECKS = (
    "curator diagnostics disk_availability docker_image_availability docker_storage docker_storage_driver "
    "elasticsearch etcd_imagedata_size etcd_traffic etcd_volume fluentd fluentd_config kibana logging "
    "logging_index_time memory_availability ovs_version package_availability package_update package_version sdn"
)


class Waiver(NamedTuple):
    check: str
    reason: str
    workload: str = ""  # name, or namespace/name
    port: int | None = None

    def covers(self, finding: Finding) -> bool:
        named = any(self.workload in (key, key.partition("/")[2]) for key in finding.workloads)
        return self.check == finding.check and (named or not self.workload) and self.port in (None, finding.port)


def read_waivers(variables: Fields) -> tuple[Waiver, ...]:
    waivers = []
    for entry in variables.children("berth_waive"):
        entry.reject_unknown(WAIVER_KEYS)
        waiver = Waiver(
            entry.require("check", _check, "", "port-undeclared"),
            entry.require("reason", values.text, "", "why this is acceptable"),
            entry.get("workload", values.word, ""),
            entry.get("port", values.port, None),
        )
        if not entry.faulty:
            waivers.append(waiver)
    disabled = variables.each("openshift_disable_check", _disabled, values.comma_items)
    return (*waivers, *(Waiver(check, "openshift_disable_check") for check in disabled))


def _disabled(value: Any) -> str | None:
    name = values.word(value)
    return None if name in _INSTALLER_CHECKS.split() or name.startswith("@") or "*" in name else _check(value)


def _check(value: Any) -> str:
    name = values.word(value).lower().replace("_", "-")
    if name in WAIVABLE:
        return name
    near = nearest(name, WAIVABLE)
    cause = "cannot be waived" if name in CHECKS else "is not a check" + (f" (the nearest is {near})" if near else "")
    raise Unusable(f"{show(value)} {cause}; the valid ones are {', '.join(WAIVABLE)}", "Write one of those names.")
