"""Explains why a workload's pods cannot be on some nodes, and what would let them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..model.fix_lines import add_edits, edit_of
from ..model.labels import as_text, equalities
from ..model.nodes import NodeSet, Taint
from ..model.objects import entries, new_object, pod_path
from ..model.wording import listed, some_nodes
from ..model.workload import Workload
from .advice import how_to_set
from .fleet import CONDITION_PREFIX, CORDONED
from .namespace_selector import NamespaceSelector
from .placer import Fit, Placer, pods_namespace

_CAUSES_SHOWN = 8
_LABELS_SHOWN = 20


class Miss(NamedTuple):
    """One reason why a workload's pods cannot be on some nodes."""

    nodes: NodeSet
    cause: str
    fix: str = ""
    taint: Taint | None = None  # one that a toleration is the answer to


def explain(workload: Workload, nodes: NodeSet, placer: Placer) -> tuple[str, str]:
    """Returns each cause with its nodes, and the fix for all of them."""
    misses = [miss for miss in _misses(workload, nodes, placer) if miss.nodes]
    shown = misses[:_CAUSES_SHOWN]
    causes = [f"on {some_nodes(placer.fleet.names(miss.nodes))}, {miss.cause}" for miss in shown]
    if more := len(misses) - len(shown):
        causes.append(f"and {more} more")
    fixes = list(dict.fromkeys(miss.fix for miss in shown if miss.fix))
    if taints := [miss.taint for miss in shown if miss.taint]:
        fixes.append(how_to_tolerate(workload, taints))
    return "; ".join(causes), "\n".join(fixes)


def how_to_tolerate(workload: Workload, taints: list[Taint]) -> str:
    wanted = dict.fromkeys((taint.key, taint.effect) for taint in taints)
    added = [{"key": key, "operator": "Exists", "effect": effect} for key, effect in wanted]
    # An edit adds to the list, while a patch replaces it.
    value = added if workload.where else [*entries(workload.pod, "tolerations"), *added]
    pod = pod_path(workload.kind)
    return f"To tolerate the taint{'s' * (len(added) > 1)}, {how_to_set(workload, f'{pod}.tolerations', value)}"


def added_selector(added: NamespaceSelector, namespace: str) -> str:
    """Names the node selector that admission adds, and where it comes from, for a message."""
    if added.is_cluster_default:
        return f"the cluster's default node selector {added.text}"
    return f"the node selector {added.text} of namespace {namespace}"


def how_to_clear(workload: Workload, added: NamespaceSelector, placer: Placer) -> str:
    """Returns the fix that frees a namespace's pods of that added selector."""
    namespace = pods_namespace(workload)
    if placer.namespaces[namespace].planned and workload.brings(manifest := new_object("v1", "Namespace", namespace)):
        edit = edit_of(manifest, "update", "metadata.annotations", {added.annotation: ""})
        return f"To free the pods of namespace {namespace}, {add_edits(workload.where, edit)}"
    if placer.namespaces[namespace].planned:
        return f'Set the annotation `{added.annotation}: ""` on namespace {namespace}, in its manifest or with an edit.'
    return (
        f"Use a namespace of its own, which berth creates with no selector, or free all the pods of {namespace}:\n"
        f'  kubectl annotate namespace {namespace} --overwrite {added.annotation}=""'
    )


def own_selector(fit: Fit) -> str:
    """Returns as text what the pod itself asks of its node, without what its namespace adds."""
    imposed = len(equalities(fit.added.labels))
    return " or ".join(as_text(term[: len(term) - imposed]) for term in fit.terms) or "(an empty node affinity)"


def labels_there(placer: Placer, keys: list[str]) -> str:
    """Returns the labels that nodes have, with those of the given keys first.

    Other labels of many values are left out.
    """
    others = sorted(placer.label_keys - set(keys), key=lambda key: (_is_routine(key), key))
    found = []
    for key in (*keys, *others):
        values = placer.fleet.label_values(key)
        if key in keys or len(values) <= _LABELS_SHOWN:
            found += [f"{key}={value}" for value in sorted(values)]
    return listed(found, _LABELS_SHOWN) or "none"


def _is_routine(key: str) -> bool:
    return key.startswith(("kubernetes.io/", "beta.kubernetes.io/"))


def _misses(workload: Workload, nodes: NodeSet, placer: Placer) -> Iterator[Miss]:
    fit, namespace = placer.fit(workload), pods_namespace(workload)
    fix = "Widen its selector, or give those nodes the labels that it asks for."
    yield Miss(nodes & ~fit.wanted, f"its own selector {own_selector(fit)} does not match", fix)
    cause = f"{added_selector(fit.added, namespace)} does not match"
    yield Miss(nodes & ~fit.allowed, cause, how_to_clear(workload, fit.added, placer))
    for taint, tainted in fit.barred.items():
        if not (here := nodes & tainted):
            continue
        if taint.key == CORDONED.key:
            command = f"kubectl uncordon {' '.join(placer.fleet.names(here)[:_CAUSES_SHOWN])}"
            yield Miss(here, "the node is cordoned", f"Make the node schedulable:\n  {command}")
        elif taint.key.startswith(CONDITION_PREFIX):
            condition = taint.key.removeprefix(CONDITION_PREFIX).replace("-", " ")
            yield Miss(here, f"the node's condition is {condition} (taint {taint})", "Repair or remove the node.")
        else:
            yield Miss(here, f"it does not tolerate the taint {taint}", taint=taint)
