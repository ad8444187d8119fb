"""Fields for which the API server takes less than their type says (k8s.io/kubernetes/pkg/apis/*/validation)."""

from __future__ import annotations

import re
from typing import Any

from ..model.sockets import PROTOCOLS
from ..model.wording import show
from ..reading import values
from ..reading.values import Unusable

_PULL = ("Always", "IfNotPresent", "Never")
_PROFILES = ("Localhost", "RuntimeDefault", "Unconfined")
_SET_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")
_HOST_PATHS = ("DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice")

# By type and field. Each holds the values of every release, so that none is refused in error.
CHOICES: dict[str, dict[str, tuple[str, ...]]] = {
    "AppArmorProfile": {"type": _PROFILES},
    "ConfigStrategy": {"type": ("Rolling", "Recreate", "Custom")},
    "Container": {"imagePullPolicy": _PULL, "terminationMessagePolicy": ("File", "FallbackToLogsOnError")},
    "ContainerPort": {"protocol": tuple(PROTOCOLS)},
    "CronJobSpec": {"concurrencyPolicy": ("Allow", "Forbid", "Replace")},
    "DaemonSetUpdateStrategy": {"type": ("RollingUpdate", "OnDelete")},
    "DeploymentStrategy": {"type": ("RollingUpdate", "Recreate")},
    "HTTPGetAction": {"scheme": ("HTTP", "HTTPS")},
    "HostPathVolumeSource": {"type": _HOST_PATHS},
    "LabelSelectorRequirement": {"operator": _SET_OPERATORS},
    "NodeSelectorRequirement": {"operator": (*_SET_OPERATORS, "Gt", "Lt")},
    "PodSecurityContext": {"fsGroupChangePolicy": ("Always", "OnRootMismatch")},
    "PodSpec": {
        "dnsPolicy": ("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"),
        "preemptionPolicy": ("PreemptLowerPriority", "Never"),
        "restartPolicy": ("Always", "OnFailure", "Never"),
    },
    "SeccompProfile": {"type": _PROFILES},
    "SecurityContext": {"procMount": ("Default", "Unmasked")},
    "ServicePort": {"protocol": tuple(PROTOCOLS)},
    "ServiceSpec": {
        "externalTrafficPolicy": ("Cluster", "Local"),
        "internalTrafficPolicy": ("Cluster", "Local"),
        "ipFamilyPolicy": ("SingleStack", "PreferDualStack", "RequireDualStack"),
        "sessionAffinity": ("ClientIP", "None"),
        "type": ("ClusterIP", "NodePort", "LoadBalancer", "ExternalName"),
    },
    "StatefulSetSpec": {"podManagementPolicy": ("OrderedReady", "Parallel")},
    "Toleration": {
        "effect": ("NoSchedule", "PreferNoSchedule", "NoExecute"),
        "operator": ("Exists", "Equal", "Gt", "Lt"),
    },
    "TopologySpreadConstraint": {"whenUnsatisfiable": ("DoNotSchedule", "ScheduleAnyway")},
    "VolumeMount": {"mountPropagation": ("None", "HostToContainer", "Bidirectional")},
}
_COUNTS = frozenset(
    {"replicas", "minReadySeconds", "revisionHistoryLimit", "progressDeadlineSeconds", "runAsUser", "runAsGroup"}
    | {"fsGroup", "initialDelaySeconds", "periodSeconds", "timeoutSeconds", "successThreshold", "failureThreshold"}
)


def narrowed(holder: str, field: str, value: Any) -> Any:
    """Checks a value of the right type against its field's limits, and returns it as the API server spells it."""
    if value is None or value == "":
        return value
    if choices := CHOICES.get(holder, {}).get(field):
        return values.one_of(*choices)(value)
    is_share = field in ("maxSurge", "maxUnavailable")
    if isinstance(value, int) and value < 0 and (is_share or field in _COUNTS):
        raise Unusable(f"{value} is negative", "Write a number of 0 or more.")
    if is_share and isinstance(value, str):
        if not re.fullmatch("[0-9]{1,9}%", value):
            raise Unusable(f"{show(value)} is neither a number nor a percentage", 'Write one such as 1 or "25%".')
        if field == "maxUnavailable" and int(value[:-1]) > 100:
            raise Unusable(f"{value} is more than all pods", 'Write at most "100%".')
    return value
