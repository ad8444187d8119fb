"""The namespaces and accounts that entries share. berth changes only those that it created."""

from __future__ import annotations

from collections.abc import Sequence

from ..admission.pod_security import LEVELS, least_level
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.marks import inventory_of, is_marked, mark
from ..model.namespaces import MADE_BY_KUBERNETES, may_be_platforms_own
from ..model.objects import WORKLOAD_KINDS, Obj, identity_of, mapping, name_of, namespace_of, new_object, pod_template
from ..model.workload import Workload
from ..placement.namespace_selector import OPENSHIFT_ANNOTATION
from ..placement.pods import top_owner
from .draft import Context, Draft

_MODES = tuple(f"pod-security.kubernetes.io/{mode}" for mode in ("enforce", "warn", "audit"))


class Shared:
    """Collects the namespaces and accounts that the entries need."""

    def __init__(self, drafts: Sequence[Draft], context: Context) -> None:
        self._context = context
        given = {identity_of(obj): obj for draft in reversed(drafts) for obj in draft.shared}
        wanted = {name: draft.where for draft in reversed(drafts) for name in draft.namespaces}
        names = sorted(name for name in wanted if ("Namespace", "", name) not in given and self._may_write(name))
        self._made = [self._namespace(name, wanted[name]) for name in names]
        vendors = [obj for obj in given.values() if obj["kind"] == "Namespace"]
        brought = [obj for obj in vendors if self._may_write(name_of(obj), is_brought=True)]
        self.assumed = tuple(obj for obj in vendors if obj not in brought)
        self.namespaces = sorted([*self._made, *brought], key=name_of)
        self._accounts = [given[identity] for identity in sorted(given) if identity[0] == "ServiceAccount"]

    def _may_write(self, name: str, is_brought: bool = False) -> bool:
        existing = self._context.existing
        if name in MADE_BY_KUBERNETES:
            return False
        if current := existing.get("Namespace", "", name):
            return is_marked(current)
        platforms_own = may_be_platforms_own(name, self._context.platform, is_brought)
        return not platforms_own or (existing.live and existing.knows("Namespace"))

    def _namespace(self, name: str, where: str) -> Obj:
        if not self._context.existing.knows("Namespace"):
            cause = (
                f"berth renders the namespace {name} without knowing whether it exists, "
                "in which case applying the manifests changes its node selector and Pod Security level"
            )
            fix = "Nothing to do if it is new. `install` looks first; `plan` does with namespaces in berth_snapshot."
            self._context.findings.append(Finding("input", "info", where, cause, fix))
        namespace = new_object("v1", "Namespace", name)
        # Empty, unlike absent, keeps the cluster's default node selector away.
        namespace["metadata"]["annotations"] = {OPENSHIFT_ANNOTATION: ""}
        return namespace

    def finish(self, workloads: Sequence[Workload], objects: Sequence[Obj], inventory: str) -> tuple[Obj, ...]:
        """Returns the namespaces and accounts to write, each namespace at the Pod Security level that its pods need."""
        levels: dict[str, set[str]] = {name_of(namespace): set() for namespace in self._made}
        for workload in workloads:
            if workload.namespace in levels:
                levels[workload.namespace].add(_level(workload))
        for namespace in self._made:
            needed = [level for level in LEVELS if level in levels[name_of(namespace)]] or ["baseline"]
            labels: Obj = dict.fromkeys(_MODES, needed[-1])
            if self._context.platform == "openshift":
                labels["security.openshift.io/scc.podSecurityLabelSync"] = "false"
            namespace["metadata"]["labels"] = labels
        owned = {identity_of(obj) for obj in objects}
        accounts = [
            account
            for account in self._accounts
            if identity_of(account) not in owned
            and is_marked(self._context.existing.get(*identity_of(account)) or mark(account))
        ]
        existing, namespaces = self._context.existing, []
        for namespace in self.namespaces:
            current = existing.get(*identity_of(namespace)) or {}
            # Another inventory's namespace is used as it is, so admission judges by the labels that it has.
            if not existing.live or inventory_of(current) in ("", inventory):
                namespaces.append(_not_lowered(namespace, current, workloads, existing))
        return tuple(mark(obj) for obj in (*namespaces, *accounts))


def _not_lowered(namespace: Obj, current: Obj, workloads: Sequence[Workload], existing: Existing) -> Obj:
    """Keeps the Pod Security level of a namespace in which something runs that the plan does not replace."""
    labels, wanted = mapping(current, "metadata", "labels"), mapping(namespace, "metadata", "labels")
    lowered = {
        key: labels[key]
        for key in _MODES
        if labels.get(key) in LEVELS and wanted.get(key) not in LEVELS[LEVELS.index(labels[key]) :]
    }
    if not lowered:
        return namespace
    planned = {workload.identity for workload in workloads}
    present = (obj for kind in WORKLOAD_KINDS for obj in existing.all(kind) if namespace_of(obj) == name_of(namespace))
    if all(top_owner(identity_of(obj), existing, obj if obj["kind"] == "Pod" else None) in planned for obj in present):
        return namespace
    return {**namespace, "metadata": {**namespace["metadata"], "labels": wanted | lowered}}


def _level(workload: Workload) -> str:
    if workload.host_network:
        return "privileged"
    return least_level(pod_template(workload.manifest))
