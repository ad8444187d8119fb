"""The Route kind for clusters that lack it. A router does not start without one."""

from __future__ import annotations

from ..model.marks import mark
from ..model.objects import Obj, new_object

ROUTE_GROUP = "route.openshift.io"


def route_crd() -> Obj:
    def open_object(**properties: Obj) -> Obj:
        known = {"properties": properties} if properties else {}
        return {"type": "object", "x-kubernetes-preserve-unknown-fields": True, **known}

    # OpenShift's own API fills these in, and the router rejects a Route that lacks them.
    backend = open_object(kind={"type": "string", "default": "Service"}, weight={"type": "integer", "default": 100})
    spec = open_object(
        to=backend,
        alternateBackends={"type": "array", "items": backend},
        wildcardPolicy={"type": "string", "default": "None"},
    )
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": open_object()}}},
        "additionalPrinterColumns": [
            {"name": "Host", "type": "string", "jsonPath": ".spec.host"},
            {"name": "Service", "type": "string", "jsonPath": ".spec.to.name"},
        ],
    }
    names = {"kind": "Route", "listKind": "RouteList", "plural": "routes", "singular": "route"}
    definition = {"group": ROUTE_GROUP, "scope": "Namespaced", "names": names, "versions": [version]}
    return mark(
        new_object("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"routes.{ROUTE_GROUP}", spec=definition)
    )
