"""Works out how the ingress operator publishes a controller whose spec does not say."""

from __future__ import annotations

from ..model.existing import Existing
from ..model.objects import Obj, dig, mapping, name_of
from .pods import KIND, OPERATOR_NAMESPACE, PUBLISHING, cluster_config

# As in setDefaultPublishingStrategy of openshift/cluster-ingress-operator. Every other platform gets HostNetwork.
_WITH_LOAD_BALANCERS = ("AWS", "Azure", "GCP", "IBMCloud", "PowerVS", "AlibabaCloud")


def as_published(controller: Obj, existing: Existing) -> Obj | None:
    """Returns the controller with the status that the operator would give it.

    None when that depends on an unknown platform.
    """
    if dig(controller, "spec", PUBLISHING, "type"):
        return controller
    status = mapping(cluster_config(existing, "Infrastructure"), "status")
    platform = dig(status, "platformStatus", "type") or status.get("platform")
    default = existing.get(KIND, OPERATOR_NAMESPACE, "default")
    kind = (
        dig(existing.get(KIND, OPERATOR_NAMESPACE, name_of(controller)), "status", PUBLISHING, "type")
        or (platform and ("LoadBalancerService" if platform in _WITH_LOAD_BALANCERS else "HostNetwork"))
        or (not dig(default, "spec", PUBLISHING) and dig(default, "status", PUBLISHING, "type"))
    )
    return controller | {"status": {PUBLISHING: {"type": kind}}} if kind else None
