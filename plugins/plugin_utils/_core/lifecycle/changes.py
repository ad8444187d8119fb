"""Each planned object as it is sent, beside its live version."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..model import marks
from ..model.existing import Existing
from ..model.objects import Obj, clone, identity_of, mapping, namespace_of
from ..model.plan import Plan
from ..model.record import Identity
from .drift import has_drifted
from .ownership import LONG_RUNNING, POD_MAKERS, is_applied_by_others, is_part_of_a_shard, is_shared, may_take
from .pace import ROLLING_FIELDS
from .same_pods import with_running_template
from .secrets import secret_for, secret_version
from .stamps import applied_digest, as_json, digest, stamped

CRD = "CustomResourceDefinition"
# Objects are written tier by tier. Webhooks come last, because they refuse requests until their pods run.
FOUNDATION, REFERRED_TO, REFERRING, WORKLOADS, WEBHOOKS = range(5)
_TIERS = {
    **dict.fromkeys(("Namespace", CRD), FOUNDATION),
    **dict.fromkeys(("ServiceAccount", "Role", "ClusterRole", "PriorityClass", "StorageClass"), REFERRED_TO),
    **dict.fromkeys(POD_MAKERS, WORKLOADS),
    **dict.fromkeys(("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "APIService"), WEBHOOKS),
}
# The load balancer checks a server that is down twice a second.
_NOTICED_AFTER = 3


@dataclass(frozen=True, eq=False)
class Change:
    """A planned object beside its live version, if it has one."""

    wanted: Obj
    live: Obj | None
    bundle: str = ""  # empty for what bundles share, which is never undone
    adopts: bool = False  # `live` is not yet the inventory's, however much it looks like it

    @property
    def identity(self) -> Identity:
        return identity_of(self.wanted)

    @cached_property
    def needed(self) -> bool:
        """Whether the object has to be written."""
        if self.live is None or self.adopts or applied_digest(self.live) != applied_digest(self.wanted):
            return True
        return has_drifted(self.wanted, self.live)


def tier_of(obj: Obj) -> int:
    """Returns the tier of an object's kind. Lower tiers are applied first."""
    return _TIERS.get(obj["kind"], REFERRING)


def changes_of(plan: Plan, live: Existing, inventory: str, adopt: bool = False) -> list[Change]:
    """Pairs each object and Secret of a plan, as it will be sent, with its live version."""
    pairs = [(obj, "") for obj in plan.shared]
    versions: dict[tuple[str, str], str] = {}
    contents: dict[tuple[str, str], tuple[Obj | None, Obj | None]] = {}
    for bundle in plan.bundles:
        for spec in bundle.secrets:
            secret = live.get("Secret", spec.namespace, spec.name)
            if spec.source != "external":
                secret = secret_for(spec, bundle, live)
                pairs.append((secret, bundle.name))
            versions[spec.namespace, spec.name] = secret_version(secret)
            contents[spec.namespace, spec.name] = live.get("Secret", spec.namespace, spec.name), secret
        pairs += [(obj, bundle.name) for obj in bundle.objects]
    changes: dict[Identity, Change] = {}
    for obj, owner in pairs:
        found = live.get(*identity_of(obj))
        adopts = bool(found and not may_take(found, inventory, live))
        # Someone else's namespace or account is used as it is.
        if not (found and adopts and is_shared(obj)) or (adopt and is_applied_by_others(found)):
            tied = _tied_to_secrets(as_json(obj), versions)
            wanted = stamped(tied, inventory)
            if found and is_part_of_a_shard(obj) and applied_digest(found) != applied_digest(wanted):
                neighbours = [other for other, bundle_name in pairs if bundle_name == owner]
                wanted = stamped(with_running_template(tied, found, contents, neighbours), inventory)
            shared = is_shared(obj) or tier_of(obj) == FOUNDATION
            changes.setdefault(identity_of(obj), Change(wanted, found, "" if shared else owner, adopts))
    return list(changes.values())


def in_tiers(objects: Sequence[Obj]) -> list[list[Obj]]:
    return [[obj for obj in objects if tier_of(obj) == tier] for tier in sorted(set(map(tier_of, objects)))]


def _tied_to_secrets(obj: Obj, versions: dict[tuple[str, str], str]) -> Obj:
    """Makes the pod template change whenever one of the Secrets that it uses does."""
    template = mapping(obj, "spec", "template") if obj["kind"] in LONG_RUNNING else {}
    keys = sorted({(namespace_of(obj), name) for name in _secret_names(template)} & versions.keys())
    if keys:
        metadata = template["metadata"] = mapping(template, "metadata")
        metadata["annotations"] = {
            **mapping(metadata, "annotations"),
            marks.SECRETS: digest([versions[k] for k in keys]),
        }
    return obj


def _secret_names(value: Any, under: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _secret_names(item, under)
    elif isinstance(value, dict):
        if under in ("secret", "secretRef", "secretKeyRef"):
            yield str(value.get("secretName") or value.get("name"))
        for key, item in value.items():
            yield from _secret_names(item, key)


def paced(wanted: Obj, starts_first: bool) -> Obj:
    """Returns the manifest to roll out with, slowed for the load balancer. It makes the same pods as the wanted one."""
    if wanted["kind"] not in ROLLING_FIELDS:
        return wanted
    result: Obj = clone(wanted)
    spec = result["spec"]
    spec["minReadySeconds"] = max(spec.get("minReadySeconds") or 0, _NOTICED_AFTER)
    if starts_first:
        spec["strategy"][ROLLING_FIELDS[wanted["kind"]]] |= {"maxSurge": 1, "maxUnavailable": 0}
    # With a digest of its own, the next run completes one that was killed here.
    result["metadata"]["annotations"][marks.APPLIED] = digest([applied_digest(wanted), "paced"])
    return result
