"""Describes a live IngressController as a shard."""

from __future__ import annotations

from ..ingress_controller.pods import KIND, PORTS, SELECTORS
from ..lifecycle.normal_form import stated_spec
from ..model import labels
from ..model.controller_spec import publishing_of
from ..model.marks import bundle_of
from ..model.objects import Obj, clone, dig, mapping, name_of
from ..model.plan import Bundle
from .differences import edits_between

_OPERATORS_ANNOTATIONS = ("ingress.operator.openshift.io/", "unsupported.do-not-use.openshift.io/")


class ControllerShard:
    """Finds the shard that renders a live IngressController."""

    def __init__(self, live: Obj, cluster_domain: str) -> None:
        self.live = live
        self._domain = dig(live, "status", "domain") or dig(live, "spec", "domain") or cluster_domain

    def keys(self) -> Obj:
        """Returns the shard's keys that describe most of the controller. Every port is among them."""
        spec = self._compared(self.live)["spec"]
        certificate = dig(spec, "defaultCertificate", "name")
        keys = {
            "name": name_of(self.live),
            "kind": KIND,
            # A shard that berth made keeps its bundle's name.
            "namespace": next(iter(bundle_of(self.live).split("/")[1:2]), "default"),
            "domain": self._domain or None,
            "replicas": spec.get("replicas"),
            "selector": dig(spec, "nodePlacement", "nodeSelector", "matchLabels"),
            "tolerations": dig(spec, "nodePlacement", "tolerations"),
            "certificate": {"secret": certificate} if certificate else None,
        }
        if ports := dig(spec, "endpointPublishingStrategy", "hostNetwork"):
            keys |= {"ports": [ports["httpPort"], ports["httpsPort"]], "stats_port": ports["statsPort"]}
        for variable, field in SELECTORS.items():
            # The operator spells `a in (b)` and `a=b` differently, so only an exact selector keeps the pods.
            selector = labels.from_object(spec.get(field))
            if selector and labels.as_object(selector) == spec[field]:
                keys[variable.lower()] = labels.as_text(selector)
        return {key: value for key, value in keys.items() if value is not None}

    def rest(self, rendered: Bundle) -> Obj:
        """Returns the `edits` that the shard needs beyond its keys, given what those keys render."""
        edits = edits_between(self._compared(rendered.objects[0]), self._compared(self.live))
        return {"edits": [{"target": f"kind=='{KIND}'"} | edit for edit in edits]} if edits else {}

    def _compared(self, controller: Obj) -> Obj:
        """Returns the spec, with the domain and the host ports that the operator settled on where it names none."""
        spec = stated_spec(controller) | {"domain": dig(controller, "spec", "domain") or self._domain}
        strategy = clone(publishing_of(controller))
        if strategy.get("type") == "HostNetwork":
            stated = mapping(strategy, "hostNetwork")
            if stated.get("protocol") in ("", "TCP"):
                del stated["protocol"]
            ports = {field: stated.get(field) or default for field, _, default in PORTS.values()}
            spec["endpointPublishingStrategy"] = strategy | {"hostNetwork": stated | ports}
        annotations = mapping(controller, "metadata", "annotations")
        own = {key: value for key, value in annotations.items() if key.startswith(_OPERATORS_ANNOTATIONS)}
        return {"metadata": {"annotations": own}, "spec": spec}
