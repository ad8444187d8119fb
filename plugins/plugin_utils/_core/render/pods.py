"""The parts that shards and generated operators have in common."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..model import labels
from ..model.findings import Finding
from ..model.labels import Selector
from ..model.objects import Obj, account_of, dig, entries, identity_of, key_of, mapping, new_object, pod_template

RBAC = "rbac.authorization.k8s.io"


def node_selection(selector: Selector) -> Obj:
    """Returns the pod fields for a selector. Only equalities fit into a nodeSelector."""
    parts = labels.as_object(selector)
    fields = {"nodeSelector": parts["matchLabels"]} if "matchLabels" in parts else {}
    if "matchExpressions" in parts:
        required = {"nodeSelectorTerms": [{"matchExpressions": parts["matchExpressions"]}]}
        fields["affinity"] = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}
    return fields


def labelled(api_version: str, kind: str, name: str, namespace: str, own: dict[str, str], **fields: Any) -> Obj:
    """Returns a new object with these labels."""
    obj = new_object(api_version, kind, name, namespace, **fields)
    obj["metadata"]["labels"] = dict(own)
    return obj


def service_accounts(manifest: Obj) -> list[Obj]:
    """Returns the ServiceAccount that the workload needs, unless it runs as `default`."""
    # Kubernetes makes `default` itself.
    name = account_of(manifest)
    return [] if name == "default" else [new_object("v1", "ServiceAccount", name, identity_of(manifest)[1])]


def grant(name: str, rules: list[Obj], manifest: Obj, *, cluster_wide: bool) -> list[Obj]:
    """Returns a role with these rules, bound to the workload's account alone."""
    namespace = identity_of(manifest)[1]
    kind, home = ("ClusterRole", "") if cluster_wide else ("Role", namespace)
    subject = {"kind": "ServiceAccount", "name": account_of(manifest), "namespace": namespace}
    reference = {"apiGroup": RBAC, "kind": kind, "name": name}
    return [
        new_object(f"{RBAC}/v1", kind, name, home, rules=rules),
        new_object(f"{RBAC}/v1", f"{kind}Binding", name, home, roleRef=reference, subjects=[subject]),
    ]


def scc_grant(name: str, scc: str, manifest: Obj) -> list[Obj]:
    """Returns the role and binding that let the workload's account use an SCC."""
    rule = {"apiGroups": ["security.openshift.io"], "resources": ["securitycontextconstraints"]}
    return grant(name, [rule | {"resourceNames": [scc], "verbs": ["use"]}], manifest, cluster_wide=False)


def tidy_strategy(manifest: Obj) -> None:
    """Removes the rolling settings under Recreate or OnDelete, in place.

    The API server refuses rolling settings under another type, and berth, not the edit, put them there.
    """
    for field in ("strategy", "updateStrategy"):
        strategy = mapping(manifest, "spec", field)
        if strategy.get("type") in ("Recreate", "OnDelete"):
            strategy.pop("rollingUpdate", None)
            strategy.pop("rollingParams", None)


def broken_by_edits(before: Obj, after: Obj, where: str) -> Iterator[Finding]:
    """Yields what would make the API server refuse an edited workload, or part it from its other objects."""

    def fault(cause: str, fix: str) -> Finding:
        return Finding("edit", "error", where, f"after the edits, {cause}", fix, (key_of(before),))

    if identity_of(before) != identity_of(after):
        yield fault("its kind, name or namespace differs", "Set those with the entry's own keys.")
    containers = entries(pod_template(after), "spec", "containers")
    if not containers or not all(container.get("image") and container.get("name") for container in containers):
        yield fault("it has no container, or one with no name or image", "Use action: update to keep what is there.")
    selector = dig(after, "spec", "selector")
    wanted = labels.equalities(mapping(selector)) if after.get("kind") == "DeploymentConfig" else None
    wanted = labels.from_object(selector) if wanted is None else wanted
    if not wanted or not labels.matches(wanted, mapping(pod_template(after), "metadata", "labels")):
        cause = f"its pods' labels do not match its selector ({labels.as_text(wanted) or 'none'})"
        yield fault(cause, "Add labels with action: update, which keeps those that are there.")
