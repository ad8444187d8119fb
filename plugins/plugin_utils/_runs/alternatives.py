"""Finds the paths of one `check` that are alternatives, as the overlays for two clusters are."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from .._core.model.findings import Finding, bad_input
from .._core.model.objects import Obj, describe, identity_of, kind_of, makes_pods
from .._core.model.plan import Plan
from .._core.model.wording import counted, listed

PLAIN = "the manifests"  # the entry that all plain files make together
_RUNS_SHOWN = 8


class _Shared(NamedTuple):
    """An object that several paths give."""

    name: str
    is_workload: bool
    givers: set[str]


def alternatives(plan: Plan) -> Finding | None:
    """Returns the one error for all objects that several paths give, and that cannot be deployed twice."""
    shared: dict[str, _Shared] = {}
    for one in (*_between_entries(plan), *_between_files(plan)):
        shared.setdefault(one.name, one).givers.update(one.givers)
    if not shared:
        return None
    first = max(shared.values(), key=lambda one: one.is_workload)
    places = sorted(first.givers)
    cause = f"{listed(places, 3)} each give {first.name}, so they cannot be deployed together"
    others = {giver for one in shared.values() for giver in one.givers} - {*places}
    if others:
        cause += f"; objects are given twice in {counted(len(others), 'more path')} too"
    runs = "".join(f"\n  berth check {shlex.quote(place)}" for place in places[:_RUNS_SHOWN])
    such_as = ", such as" if others or places[_RUNS_SHOWN:] else ""
    return bad_input("", cause, f"Check each in a run of its own, with its cluster's options{such_as}:{runs}").finding


def is_between_paths(finding: Finding) -> bool:
    """Tells whether it is about one object in two paths, which `alternatives` judges for all objects at once."""
    twins = finding.twins
    if twins and twins.in_one_entry:
        return finding.where == PLAIN and _file_of(twins.first) != _file_of(twins.second)
    return bool(twins)


def _between_entries(plan: Plan) -> Iterator[_Shared]:
    """Yields what several builds, charts or files give. Equal copies of what makes no pods do no harm."""
    copies: dict[tuple[str, str, str], list[tuple[str, Obj]]] = {}
    for bundle in plan.unmanaged:
        for obj in (obj for obj in bundle.objects if obj["kind"] != "Namespace"):
            copies.setdefault(identity_of(obj), []).append((bundle.where, obj))
    sources = next((bundle.sources for bundle in plan.unmanaged if bundle.where == PLAIN), {})
    for identity, found in copies.items():
        (_, obj), *others = found
        is_workload = makes_pods(obj) or kind_of(obj) == "IngressController"
        if others and (is_workload or any(other != obj for _, other in others)):
            givers = (
                sources[identity].locate(copy, ()).file if where == PLAIN and identity in sources else where
                for where, copy in found
            )
            yield _Shared(describe(obj), is_workload, set(givers))


def _between_files(plan: Plan) -> Iterator[_Shared]:
    workloads = {describe(workload.manifest) for workload in plan.unmanaged_workloads}
    for finding in plan.findings:
        if (twins := finding.twins) and twins.in_one_entry and is_between_paths(finding):
            files = set(map(_file_of, (twins.first, twins.second)))
            yield _Shared(twins.name, twins.name in workloads, files)


def _file_of(place: str) -> str:
    return place.rpartition(", line ")[0] or place
