"""input: two entries that would write the same object."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.findings import Finding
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
                cause = f"it has {kind} {f'{namespace}/' if namespace else ''}{name}, and so does {first.where}"
                fix = "Rename one of the two, move it to another namespace, or keep the object in one entry only."
                yield Finding("input", "error", bundle.where, cause, fix, tuple(w.key for w in bundle.workloads))
