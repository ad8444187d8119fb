"""Finds what the API server or the ingress operator would refuse in a set of IngressControllers."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from ..model.controller_spec import publishing_of
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.objects import Obj, dig, key_of, mapping, name_of, namespace_of
from ..reading import values
from ..reading.values import Unusable
from .pods import KIND, OPERATOR_NAMESPACE, PUBLISHING, chooses_ports, cluster_config
from .refusals import how_to_put, missing_config_maps, refusals

_LONGEST_NAME = 63 - len("router-internal-")  # the operator names a Service so
_LONGEST_DOMAIN = 244
_LONGEST_HOST = 253
_ANEW = "add a shard with another name, and move the routes to it"


def check_controllers(
    controllers_with_where: Sequence[tuple[Obj, str]],
    existing: Existing,
    release: str | None,
    subdomain: str = "",
    planned: Collection[tuple[str, str, str]] = (),
) -> Iterator[Finding]:
    """Yields what would keep these IngressControllers from working.

    `subdomain` stands in for the cluster's own domain. `planned` are the identities of the plan's objects.
    """
    on_host = [controller for controller, _ in controllers_with_where if "hostNetwork" in publishing_of(controller)]
    if on_host and not chooses_ports(release):
        cause = f"an IngressController can choose its ports from OpenShift 4.11, and the release is {release}"
        fix = "Set openshift_release to the 4.x release that you are moving to, or use berth_router_kind: Deployment."
        keys = tuple(key_of(controller) for controller in on_host)
        yield Finding("input", "error", "berth_router_kind", cause, fix, keys)
    current = {name_of(one): one for one in existing.all(KIND) if namespace_of(one) in ("", OPERATOR_NAMESPACE)}
    default = str(dig(cluster_config(existing, "Ingress"), "spec", "domain") or "")
    # The operator makes `default` on the cluster's domain, and makes it again when it is deleted.
    taken = {name: _domain(one) or default for name, one in {"default": {}, **current}.items()}
    owners = {domain: name for name, domain in taken.items() if domain}
    if subdomain and not taken["default"]:
        owners.setdefault(subdomain, "default")
    names = set()
    for controller, where in controllers_with_where:
        name, domain = name_of(controller), _domain(controller) or default
        faults = [*_limits(name, domain), *_fixed_domain(name, domain, taken.get(name))]
        faults += [*_fixed_publishing(controller, where, current.get(name)), *refusals(controller, where)]
        keys = (key_of(controller),)
        if name in names:
            cause = f"two shards are named {name}, and all IngressControllers share one namespace"
            faults.append((cause, "Rename one of them."))
        elif domain and (owner := owners.setdefault(domain, name)) != name:
            cause = f"domain {domain} is taken by IngressController {owner}, so the operator would not admit {name}"
            faults.append((cause, f"Give the shard a domain of its own, such as `domain: {name}.{domain}`."))
            keys += (f"{OPERATOR_NAMESPACE}/{owner}",)
        names.add(name)
        yield from (Finding("input", "error", where, cause, fix, keys) for cause, fix in faults)
        for severity, (cause, fix) in missing_config_maps(mapping(controller, "spec"), existing, planned):
            yield Finding("input" if severity == "error" else "edit", severity, where, cause, fix, keys[:1])


def _domain(controller: Obj) -> str:
    return str(dig(controller, "status", "domain") or dig(controller, "spec", "domain") or "").lower()


def _limits(name: str, domain: str) -> Iterator[tuple[str, str]]:
    if len(name) > _LONGEST_NAME:
        cause = f"the operator cannot make Service router-internal-{name}, as that is over 63 characters"
        yield cause, f"Give the shard a name of at most {_LONGEST_NAME} characters."
    longest = min(_LONGEST_DOMAIN, _LONGEST_HOST - len(f"router-{name}."))
    if len(domain) > longest:
        cause = f"the domain has {len(domain)} characters, and that of IngressController {name} may have {longest}"
        yield cause, "Shorten the shard's domain."
    elif not domain and name != "default":
        cause = f"IngressController {name} has no domain, so it would collide with the default controller"
        yield cause, "Set openshift_master_default_subdomain, or the shard's domain."
    elif domain:
        try:
            values.dns_name(domain)
        except Unusable as fault:
            yield f"the domain {fault.cause}", fault.fix


def _fixed_domain(name: str, domain: str, old_domain: str | None) -> Iterator[tuple[str, str]]:
    """Reports a change of domain, since the operator keeps the one that a controller was created with."""
    if old_domain and domain and domain != old_domain:
        cause = f"IngressController {name} has the domain {old_domain}, which cannot change to {domain}"
        yield cause, f"Write `domain: {old_domain}` in the shard, or {_ANEW}."


def _fixed_publishing(controller: Obj, where: str, current: Obj | None) -> Iterator[tuple[str, str]]:
    """Reports a change in the kind of publishing, which the operator ignores once a controller exists."""
    field, name = PUBLISHING, name_of(controller)
    old = mapping(current, "status", field) or mapping(current, "spec", field)
    kind = publishing_of(controller).get("type")
    if not kind and not old:
        cause = f"IngressController {name} has no spec.{field}.type, so berth cannot tell whether it takes host ports"
        yield cause, "To state it, " + how_to_put(controller, where, f"spec.{field}", {"type": "LoadBalancerService"})
    elif kind and old.get("type") not in (None, kind):
        cause = f"IngressController {name} is published as {old['type']}, which cannot change to {kind}"
        yield cause, f"Either {_ANEW}, or {how_to_put(controller, where, f'spec.{field}', publishing_of(current))}"
