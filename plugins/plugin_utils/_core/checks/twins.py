"""input: two entries that would write the same object."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.findings import Finding, Twins
from ..model.objects import identity_of
from ..model.plan import Bundle


def check_twins(bundles: Sequence[Bundle]) -> Iterator[Finding]:
    owners: dict[tuple[str, str, str], Bundle] = {}
    for bundle in bundles:
        identities = [identity_of(obj) for obj in bundle.objects if obj["kind"] != "Namespace"]
        written = (secret for secret in bundle.secrets if secret.source != "external")
        for identity in (*identities, *(("Secret", secret.namespace, secret.name) for secret in written)):
            first = owners.setdefault(identity, bundle)
            if first is not bundle:
                kind, namespace, name = identity
                twins = Twins(f"{kind} {f'{namespace}/' if namespace else ''}{name}", first.where, bundle.where, False)
                cause = f"it has {twins.name}, and so does {first.where}"
                fix = "Rename one of the two, move it to another namespace, or keep the object in one entry only."
                keys = tuple(workload.key for workload in bundle.workloads)
                yield Finding("input", "error", bundle.where, cause, fix, keys, twins=twins)
