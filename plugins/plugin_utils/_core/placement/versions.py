"""Running workloads, which may still have pods of an earlier version, with other ports."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..model.nodes import NodeSet
from ..model.sockets import Claim
from ..model.workload import Workload


@dataclass(frozen=True, eq=False)
class Running(Workload):
    """A workload that was read from the cluster."""

    from_pods: bool = False  # its own object was not read, so its strategy and wanted replicas are unknown
    is_earlier_version: bool = False
    # Those of its claims that only pods of an earlier version hold, with their nodes.
    lingering: Mapping[Claim, NodeSet] = field(default_factory=dict)


def is_from_pods(workload: Workload) -> bool:
    return isinstance(workload, Running) and workload.from_pods


def stays_put(workload: Workload) -> bool:
    """Tells whether it stands for pods that nothing will schedule again: bare, static or of an earlier version."""
    return isinstance(workload, Running) and (workload.kind == "Pod" or workload.is_earlier_version)


def remade(running: Iterable[Workload]) -> list[Workload]:
    """Returns the running workloads whose pods are made again, and meet admission then.

    The ingress operator sees to its own.
    """
    return [one for one in running if one.replicas != 0 and not stays_put(one) and one.kind != "IngressController"]


def pods_waiting(workload: Workload) -> int:
    """Counts the workload's pods that have no node yet."""
    placed = workload.running_on.bit_count()
    if workload.replicas is not None:
        placed = max(placed, workload.pods_placed)
    return max(workload.wanted_pods - placed, 0)


def versions_of(workload: Workload) -> Iterator[Workload]:
    """Yields the workload with its current ports, then its earlier pods with theirs, confined to where they are."""
    if not (isinstance(workload, Running) and workload.lingering):
        yield workload
        return
    current = tuple(claim for claim in workload.claims if claim not in workload.lingering)
    yield replace(workload, claims=current, lingering={})
    for nodes in dict.fromkeys(workload.lingering.values()):
        claims = tuple(claim for claim, held_on in workload.lingering.items() if held_on == nodes)
        count = nodes.bit_count()
        yield replace(
            workload,
            claims=claims,
            nodes=nodes,
            running_on=nodes,
            replicas=count,
            pods_placed=count,
            from_pods=True,
            is_earlier_version=True,
            lingering={},
        )
