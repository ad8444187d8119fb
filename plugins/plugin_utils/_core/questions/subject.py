"""Finds the pod or workload that a question is about."""

from __future__ import annotations

from typing import NamedTuple

from ..model.existing import Existing
from ..model.findings import bad_input
from ..model.objects import WORKLOAD_KINDS, Obj, dig, identity_of, key_of, name_of, namespace_of, uid_of
from ..model.wording import listed, nearest
from ..placement.pods import pods_by_owner

_SHORT_NAMES = {"po": "Pod", "deploy": "Deployment", "ds": "DaemonSet", "sts": "StatefulSet", "dc": "DeploymentConfig"}


class Subject(NamedTuple):
    """The workload or pod that a question is about."""

    kind: str  # of the workload, also where the question names one of its pods
    key: str
    manifest: Obj | None  # absent where only its pods are known
    pods: list[Obj]


def find_subject(existing: Existing, written: str) -> Subject:
    """Finds the workload or pod that the user named. Takes NAMESPACE/NAME or NAMESPACE/KIND/NAME. Raises Refusal."""
    namespace, *kinds, name = written.split("/")
    wanted = {_SHORT_NAMES.get(kind, kind).lower().removesuffix("s") for kind in kinds}
    pods = [pod for pod in existing.all("Pod") if namespace_of(pod) == namespace]
    owners = {
        identity: {uid for version in versions for uid in version.uids}
        for identity, versions in pods_by_owner(existing).items()
        if identity[1] == namespace
    }
    objects = [obj for kind in WORKLOAD_KINDS for obj in existing.all(kind) if namespace_of(obj) == namespace]
    known = {*owners, *map(identity_of, objects)}
    found = sorted(one for one in known if one[2] == name and (not wanted or one[0].lower() in wanted))
    if not found:
        near = nearest(name, {identity[2] for identity in known})
        fix = f"Did you mean {namespace}/{near}?" if near else f"List them with `kubectl -n {namespace} get all`."
        raise bad_input("", f"there is no pod or workload {written}", fix)
    if len(found) > 1:
        names = [f"{namespace}/{kind.lower()}/{name}" for kind, _, _ in found]
        raise bad_input("", f"{written} names more than one object", f"Write one of {listed(names)}.")
    identity = found[0]
    if identity[0] == "Pod" and (pod := existing.get(*identity)):
        identity = next((owner for owner, uids in owners.items() if uid_of(pod) and uid_of(pod) in uids), identity)
        return Subject(identity[0], f"{namespace}/{identity[2]}", existing.get(*identity), [pod])
    # Pods that someone wrote into a snapshot by hand have no UID.
    own = [pod for pod in pods if uid_of(pod) in owners.get(identity, ()) and (uid_of(pod) or name in name_of(pod))]
    own.sort(key=lambda pod: (str(dig(pod, "spec", "nodeName")), key_of(pod)))
    return Subject(identity[0], f"{namespace}/{name}", existing.get(*identity), own)
