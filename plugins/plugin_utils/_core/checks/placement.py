"""placement: no node, too few nodes, or nodes that a DaemonSet misses.

A node is eligible when it matches the pod's `nodeSelector`, `nodeName` and required node affinity, matches the
namespace's node selector or else the cluster's default one, and has no taint that the pod does not tolerate. A cordoned
or unready node stays eligible, unless the inventory itself calls it unschedulable. DaemonSets get the tolerations that
their controller adds, and other pods their namespace's `defaultTolerations`.

Case, and severity:
- No node is eligible: error; info for a Windows DaemonSet in a cluster with no such node
- More replicas than nodes, with a declared host port or anti-affinity: error
- A node in `must_cover` is missed: error
- A DaemonSet misses a node that its own selector matches: warning
- The same, for the control plane's taint alone, or outside a given `must_cover`: info
- Required anti-affinity leaves several workloads too few nodes: as for a declared port in port-conflict
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..model.findings import Finding, Severity, Skipped
from ..model.fix_lines import UNLISTED_SHARD, VARIABLES, block
from ..model.labels import parse_selector, satisfiable
from ..model.masks import members, union
from ..model.nodes import NO_NODES, NodeSet
from ..model.objects import entries
from ..model.sockets import Socket
from ..model.wording import counted, listed, some_nodes
from ..model.workload import Workload
from ..placement.advice import how_to_set, keys_of, last_place, outcome_of, shared_nodes, with_their_needs
from ..placement.contention import Contention, has_anti_affinity
from ..placement.fleet import CONTROL_PLANE_ROLES
from ..placement.misses import added_selector, explain, how_to_clear, labels_there, own_selector
from ..placement.placer import Fit, Placer, pods_namespace
from ..placement.room import Room
from ..placement.selection import NODE_NAME, REQUIRED, select
from ..placement.topology import NODE
from .check_input import CheckInput, Results
from .misplaced_daemons import misplaced_daemons


def run(given: CheckInput) -> Results:
    if not given.site.fleet:
        yield Skipped("placement", "no nodes are known; they come from the cluster, berth_snapshot or inventory")
    if given.run == "plan":
        yield from check_placement(given.scheduled, given.scheduled_neighbours, given.placer)
        return
    yield from misplaced_daemons(given.workloads, given.placer)
    if given.workloads and not given.site.existing.knows("Pod"):
        cause = "without the pods it is not known which workloads share a node now, or which daemon pods are misplaced"
        fix = "Add the pods to berth_snapshot, or let the account list them."
        yield Finding("placement", "info", "", cause, fix, unchecked=True)


def check_placement(workloads: Sequence[Workload], holders: Sequence[Workload], placer: Placer) -> Iterator[Finding]:
    """Reports workloads that find no node, or too few.

    With no node list, only selectors that can match no node at all are found.
    """
    for workload in workloads:
        if workload.replicas != 0:
            yield from _of_one(workload, placer)
    if placer.fleet and has_anti_affinity([*workloads, *holders]):
        yield from _crowded_by_anti_affinity(Contention(workloads, holders, placer))


def _of_one(workload: Workload, placer: Placer) -> Iterator[Finding]:
    fit = placer.fit(workload)
    if hopeless := _hopeless_selector(workload, fit, placer):
        yield hopeless
    elif placer.fleet and not workload.nodes:
        yield _no_node(workload, fit, placer)
    elif placer.fleet:
        yield from _too_few_nodes(workload, fit, placer)
        yield from _missed_nodes(workload, fit, placer)
        yield from _rules_not_judged(workload)


def _finding(workload: Workload, severity: Severity, cause: str, fix: str, names: tuple[str, ...] = ()) -> Finding:
    return Finding("placement", severity, workload.where, f"{workload.key} {cause}", fix, (workload.key,), names)


def _hopeless_selector(workload: Workload, fit: Fit, placer: Placer) -> Finding | None:
    if fit.added.readable and (workload.nodes or any(map(satisfiable, fit.terms))):
        return None
    namespace = pods_namespace(workload)
    added, clear = added_selector(fit.added, namespace), how_to_clear(workload, fit.added, placer)
    if not fit.added.readable:
        return _finding(workload, "error", f"gets no pod: {added} is not a list of key=value", clear)
    cause = f"gets no pod: its selector {own_selector(fit)} contradicts"
    imposed = len(fit.added.labels)
    if any(satisfiable(term[: len(term) - imposed]) for term in fit.terms):
        return _finding(workload, "error", f"{cause} {added}", clear, placer.fleet.names(fit.wanted))
    return _finding(workload, "error", f"{cause} itself", "Remove the terms that exclude each other.")


def _no_node(workload: Workload, fit: Fit, placer: Placer) -> Finding:
    if fit.wanted:
        causes, fix = explain(workload, fit.wanted, placer)
        return _finding(workload, "error", f"has no node to run on: {causes}", fix, placer.fleet.names(fit.wanted))
    keys = list(dict.fromkeys(one.key for term in fit.terms for one in term if one.key != NODE_NAME))
    cause = (
        f"has no node to run on: its selector {own_selector(fit)} matches none of the {placer.fleet.source or 'known'}"
        f" nodes, whose labels are {labels_there(placer, keys)}"
    )
    fix = "Choose a selector from those labels, or label the nodes that it should run on."
    # Vendors ship a Windows DaemonSet beside the Linux one, for clusters that have such nodes.
    is_spare = workload.replicas is None and not workload.must_cover and fit.own.get("kubernetes.io/os") == "windows"
    return _finding(workload, "info" if is_spare else "error", cause, fix)


def _too_few_nodes(workload: Workload, fit: Fit, placer: Placer) -> Iterator[Finding]:
    keys = placer.keys_apart(workload)
    room = placer.topology.capacity(keys, workload.nodes)
    if room is None or room >= workload.wanted_pods:
        return
    ports = list(dict.fromkeys(Socket(*claim.declared[:2]) for claim in workload.claims if claim.declared))
    if wider := sorted(keys - {NODE}):
        reason = f"its anti-affinity allows one for each value of {listed(wider)}"
    else:
        reason = f"each takes {listed(ports)} on its node" if ports else "its anti-affinity allows one on each node"
    names = placer.fleet.names(workload.nodes)
    cause = f"wants {workload.wanted_pods} pods, but {reason}, so only {room} can run on {some_nodes(names)}"
    fix = "Narrow its anti-affinity."
    if workload.replicas is not None:
        fix = f"Give it more nodes, or {_how_to_scale(workload, room)}"
    if missed := fit.wanted & ~workload.nodes:
        causes, fixes = explain(workload, missed, placer)
        cause, fix = f"{cause} (its selector matches more nodes, but {causes})", f"{fix}\nFor more nodes:\n{fixes}"
    ported = ports[0].port if ports and not wider else None
    yield replace(_finding(workload, "error", cause, fix, names), port=ported)


def _how_to_scale(workload: Workload, replicas: int) -> str:
    is_edited = any(edit.key in ("spec", "spec.replicas") for edit in workload.edits)
    if workload.listed_as or is_edited or not workload.where:
        return how_to_set(workload, "spec.replicas", replicas)
    if workload.where == UNLISTED_SHARD:
        return f"in {VARIABLES} set:\n{block({'openshift_hosted_router_replicas': replicas})}"
    return f"in {workload.where} set:\n{block({'replicas': replicas})}"


def _missed_nodes(workload: Workload, fit: Fit, placer: Placer) -> Iterator[Finding]:
    fleet, required = placer.fleet, NO_NODES
    for text in workload.must_cover:
        nodes = select(parse_selector(text), fleet) or fleet.named([text])
        required |= nodes
        if not nodes:
            cause = f"must cover {text}, which matches none of the nodes, whose labels are {labels_there(placer, [])}"
            yield _finding(workload, "warning", cause, "Correct must_cover.")
    if workload.replicas is not None and workload.replicas < required.bit_count():
        cause = f"must cover {counted(required.bit_count(), 'node')}, but has {counted(workload.replicas, 'replica')}"
        yield _finding(workload, "error", cause, "Make it a DaemonSet.", fleet.names(required))
    others = fit.wanted & ~workload.nodes & ~required if workload.replicas is None else NO_NODES
    meant = others if workload.must_cover else others & _kept_for_the_control_plane(fit)
    groups: tuple[tuple[NodeSet, Severity, str], ...] = (
        (required & ~workload.nodes, "error", f" of must_cover ({listed(workload.must_cover)})"),
        (others & ~meant, "warning", " that its selector matches"),
        (meant, "info", " outside must_cover" if workload.must_cover else " of the control plane"),
    )
    for nodes, severity, which in groups:
        if nodes:
            causes, fix = explain(workload, nodes, placer)
            if severity == "warning":
                fix += "\nIf it need not run there, narrow its selector, or name the nodes that count in must_cover."
            elif severity == "info":
                fix = f"Nothing to do, unless it should run there.\n{fix}"
            cause = f"misses {counted(nodes.bit_count(), 'node')}{which}: {causes}"
            yield _finding(workload, severity, cause, fix, fleet.names(nodes))


def _kept_for_the_control_plane(fit: Fit) -> NodeSet:
    """Returns nodes where only the control plane's own taint is in the way, as it is meant to be."""
    return fit.allowed & ~union(nodes for taint, nodes in fit.barred.items() if taint.key not in CONTROL_PLANE_ROLES)


def _rules_not_judged(workload: Workload) -> Iterator[Finding]:
    spread = entries(workload.pod, "topologySpreadConstraints")
    rules = {
        "required pod affinity": entries(workload.pod, "affinity", "podAffinity", REQUIRED),
        "topology spread with DoNotSchedule": any(one.get("whenUnsatisfiable") == "DoNotSchedule" for one in spread),
    }
    if present := [name for name, used in rules.items() if used]:
        cause = f"has {listed(present)}, which berth does not judge and which may leave it fewer nodes"
        yield replace(_finding(workload, "info", cause, "See that its pods are scheduled."), unchecked=True)


def _crowded_by_anti_affinity(contention: Contention) -> Iterator[Finding]:
    """Reports workloads that anti-affinity leaves too few nodes.

    Where a port is one of the causes, port-conflict reports it.
    """
    room, fleet = Room(contention), contention.placer.fleet
    for shortage in room.shortages():
        if not room.contested_ports(shortage):
            workloads = contention.named(shortage.involved)
            contested = shared_nodes(map(room.reach, members(shortage.involved)))
            yield Finding(
                "placement",
                "error" if shortage.certain else "warning",
                last_place(workloads),
                f"required anti-affinity parts {with_their_needs(workloads, fleet)}: "
                + outcome_of(shortage, contention),
                "Give them more nodes, fewer replicas or selectors that share no node, or make the rule preferred.",
                keys_of(workloads),
                fleet.names(contested or union(map(room.reach, members(shortage.at_risk)))),
                unchecked=not shortage.settled,
            )
