"""An IngressController: where its pods run, how it is published, and the durations in its spec."""

from __future__ import annotations

from collections.abc import Iterator

from .durations import go_text, nanoseconds
from .objects import Obj, mapping

# The operator labels a controller's pods with its name.
POD_LABEL = "ingresscontroller.operator.openshift.io/deployment-ingresscontroller"
ROUTER_NAMESPACE = "openshift-ingress"
_IDLE_TIMEOUT = "endpointPublishingStrategy.loadBalancer.providerParameters.aws.classicLoadBalancer"


def duration_fields(spec: Obj) -> Iterator[tuple[str, Obj, str]]:
    """Yields each duration in a spec: the path of its holder, the holder, and its name."""
    for path in ("tuningOptions", _IDLE_TIMEOUT):
        holder = mapping(spec, *path.split("."))
        yield from ((path, holder, name) for name in holder if name.endswith(("Timeout", "Interval", "Delay")))


def respell_durations(spec: Obj) -> None:
    """Rewrites each duration in a spec as Go spells it, in place."""
    for _, holder, name in duration_fields(spec):
        if (length := nanoseconds(str(holder[name]))) is not None:
            holder[name] = go_text(length)


def publishing_of(controller: Obj | None) -> Obj:
    """Returns a controller's `endpointPublishingStrategy`.

    For a spec that says nothing, the status has what the operator chose.
    """
    spec, status = (mapping(controller, part, "endpointPublishingStrategy") for part in ("spec", "status"))
    return spec or status
