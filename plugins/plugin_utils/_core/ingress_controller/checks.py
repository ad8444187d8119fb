"""What the API server or the ingress operator would refuse in a set of IngressControllers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.existing import Existing
from ..model.findings import Finding
from ..model.objects import Obj, dig, key_of, name_of, namespace_of
from ..model.release import parse_release
from ..reading import values
from ..reading.values import Unusable
from .pods import KIND, OPERATOR_NAMESPACE, cluster_config

_LONGEST_NAME = 63 - len("router-internal-")  # the operator names a Service so
_LONGEST_DOMAIN = 244
_LONGEST_HOST = 253


def check_controllers(
    controllers_with_where: Sequence[tuple[Obj, str]], existing: Existing, release: str | None
) -> Iterator[Finding]:
    if controllers_with_where and (parse_release(release) or (4, 11)) < (4, 11):
        cause = f"an IngressController can choose its ports from OpenShift 4.11, and the release is {release}"
        fix = "Set openshift_release to the 4.x release that you are moving to, or use berth_router_kind: Deployment."
        keys = tuple(key_of(controller) for controller, _ in controllers_with_where)
        yield Finding("input", "error", "berth_router_kind", cause, fix, keys)
    current = {name_of(one): one for one in existing.all(KIND) if namespace_of(one) in ("", OPERATOR_NAMESPACE)}
    default = str(dig(cluster_config(existing, "Ingress"), "spec", "domain") or "")
    # The operator makes `default` on the cluster's domain, and makes it again when it is deleted.
    taken = {name: _domain(one) or default for name, one in {"default": {}, **current}.items()}
    owners = {domain: name for name, domain in taken.items() if domain}
    names = set()
    for controller, where in controllers_with_where:
        name, domain = name_of(controller), _domain(controller) or default
        faults = [*_limits(name, domain), *_fixed_fields(name, domain, taken.get(name), current.get(name))]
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


def _fixed_fields(name: str, domain: str, old_domain: str | None, current: Obj | None) -> Iterator[tuple[str, str]]:
    """The operator keeps the domain and the kind of publishing that a controller was created with."""
    anew = "add a shard with another name, and move the routes to it"
    if old_domain and domain and domain != old_domain:
        cause = f"IngressController {name} has the domain {old_domain}, which cannot change to {domain}"
        yield cause, f"Write `domain: {old_domain}` in the shard, or {anew}."
    kinds = (dig(current, part, "endpointPublishingStrategy", "type") for part in ("status", "spec"))
    if (kind := next(filter(None, kinds), "HostNetwork")) != "HostNetwork":
        yield (
            f"IngressController {name} is published as {kind}, which cannot change to HostNetwork",
            f"Instead, {anew}.",
        )
