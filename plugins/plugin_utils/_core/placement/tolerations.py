"""Works out which taints a pod tolerates."""

from __future__ import annotations

import json
from typing import NamedTuple

from ..model.labels import label_text
from ..model.namespaces import Namespace
from ..model.nodes import Taint
from ..model.objects import Obj, entries
from .fleet import CONDITION_PREFIX


class Toleration(NamedTuple):
    key: str
    operator: str
    value: str
    effect: str

    def covers(self, taint: Taint) -> bool:
        return (
            self.effect in ("", taint.effect)
            and self.key in ("", taint.key)
            and (self.operator == "Exists" or (self.operator in ("", "Equal") and self.value == taint.value))
        )


def _for_conditions(effect: str, *conditions: str) -> tuple[Toleration, ...]:
    return tuple(Toleration(CONDITION_PREFIX + condition, "Exists", "", effect) for condition in conditions)


# Added by the DefaultTolerationSeconds admission plugin and by the DaemonSet controller.
_EVERY_POD = _for_conditions("NoExecute", "not-ready", "unreachable")
_DAEMON = _for_conditions("NoSchedule", "disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")
_HOST_NETWORK_DAEMON = _for_conditions("NoSchedule", "network-unavailable")
# A pod that names its node never meets the scheduler, and the kubelet minds NoExecute only.
_UNSCHEDULED = (Toleration("", "Exists", "", "NoSchedule"),)


def default_tolerations(namespace: Namespace) -> list[Obj]:
    """Returns the tolerations that the PodTolerationRestriction plugin adds to each pod of the namespace."""
    text = namespace.annotations.get("scheduler.alpha.kubernetes.io/defaultTolerations")
    try:
        return entries(json.loads(text)) if isinstance(text, str) else []
    except (ValueError, RecursionError):
        return []


def tolerations_of(pod: Obj, daemon: bool) -> tuple[Toleration, ...]:
    """Returns a pod's tolerations, with those that Kubernetes adds itself."""
    found = _EVERY_POD + tuple(
        Toleration(*(label_text(entry.get(field)) for field in Toleration._fields))
        for entry in entries(pod, "tolerations")
    )
    if daemon:
        return found + _DAEMON + (_HOST_NETWORK_DAEMON if pod.get("hostNetwork") is True else ())
    return found + _UNSCHEDULED if pod.get("nodeName") else found
