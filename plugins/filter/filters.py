"""berth's filters. Each is documented in the YAML file of its name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError

from ..plugin_utils._ansible.plain import plain
from ..plugin_utils._core.model.findings import Refusal
from ..plugin_utils._core.reading.values import Unusable
from ..plugin_utils._runs import filters

_NAMES = (
    "apply_edits",
    "assign_ports",
    "host_ports",
    "least_scc",
    "operator_workloads",
    "port_conflicts",
    "router_shards",
    "scc_violations",
)


def _filter(name: str) -> Callable[..., Any]:
    def run(*arguments: Any, **options: Any) -> Any:
        try:
            return plain(getattr(filters, name)(*plain(arguments), **plain(options)))
        except Unusable as fault:
            raise AnsibleFilterError(f"{name}: {fault.cause}. {fault.fix}") from None
        except Refusal as refusal:
            raise AnsibleFilterError(f"{name}: {filters.Faults([refusal.finding])}") from None
        except filters.Faults as faults:
            raise AnsibleFilterError(f"{name}: {faults}") from None

    return run


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {name: _filter(name) for name in _NAMES}
