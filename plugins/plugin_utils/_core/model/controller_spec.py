"""An IngressController: where its pods run, and what the API server and the operator make of its spec."""

from __future__ import annotations

from collections.abc import Iterator

from .durations import go_text, nanoseconds
from .objects import Obj, clone, dig, mapping

# The operator labels a controller's pods with its name.
POD_LABEL = "ingresscontroller.operator.openshift.io/deployment-ingresscontroller"
ROUTER_NAMESPACE = "openshift-ingress"
_IDLE_TIMEOUT = "endpointPublishingStrategy.loadBalancer.providerParameters.aws.classicLoadBalancer"
# Values that mean the same as leaving the field out. A field comes before the one that holds it.
_FILLED_IN: dict[str, object] = {
    "clientTLS.clientCA.name": "",
    "clientTLS.clientCA": {},
    "clientTLS.clientCertificatePolicy": "",
    "clientTLS": {},
    "closedClientConnectionPolicy": "Continue",
    "httpCompression": {},
    "httpEmptyRequestsPolicy": "Respond",
    "httpErrorCodePages.name": "",
    "httpErrorCodePages": {},
    "httpHeaders.actions": {},
    "httpHeaders.uniqueId": {},
    "httpHeaders": {},
    "idleConnectionTerminationPolicy": "Immediate",
    "logging.access.destination.syslog.maxLength": 1024,
    "logging.access.httpCaptureHeaders": {},
    "logging.access.logEmptyRequests": "Log",
    "tuningOptions.reloadInterval": "0s",
    "tuningOptions": {},
    "unsupportedConfigOverrides": None,
}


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


def stated_spec(controller: Obj) -> Obj:
    """Returns a copy of the spec without what was filled in."""
    spec: Obj = clone(mapping(controller, "spec"))
    respell_durations(spec)
    for path, filled_in in _FILLED_IN.items():
        *above, name = path.split(".")
        if dig(spec, *above, name) == filled_in:
            mapping(spec, *above).pop(name, None)
    return spec


def publishing_of(controller: Obj | None) -> Obj:
    """Returns a controller's `endpointPublishingStrategy`.

    For a spec that says nothing, the status has what the operator chose.
    """
    spec, status = (mapping(controller, part, "endpointPublishingStrategy") for part in ("spec", "status"))
    return spec or status
