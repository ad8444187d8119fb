"""rollout: an update that can never finish, because the new pod needs the old pod's port or node.

An update needs a spare node when it may surge and may take no pod down. That includes the default strategy with 1 to 3
replicas, since 25% of those rounds down to 0.

Case, and severity:
- A Deployment or DeploymentConfig needs a spare node and has none, or rivals for its ports must take them all: error
- Rivals may take them; or the port is undeclared, so the new pod may land beside the old; or there is no node list:
  warning
- A DaemonSet with a host port has `maxSurge`: error
- `maxSurge` and `maxUnavailable` are both 0: error
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..balancer.mixups import check_balancer
from ..lifecycle.transition import check_transition
from ..model.findings import Finding, Severity, Skipped
from ..model.objects import WORKLOAD_KINDS, mapping
from ..model.sockets import Claim
from ..model.wording import counted, listed
from ..model.workload import Workload
from ..placement.advice import how_to_set, keys_of
from ..placement.contention import Contention
from ..placement.placer import Placer
from ..placement.room import Room
from ..placement.versions import is_from_pods
from .check_input import CheckInput, Results

# For each kind: the strategy's field, its rolling type, and the field of that type's settings.
_STRATEGIES = {
    "Deployment": ("strategy", "RollingUpdate", "rollingUpdate"),
    "DeploymentConfig": ("strategy", "Rolling", "rollingParams"),
    "DaemonSet": ("updateStrategy", "RollingUpdate", "rollingUpdate"),
}
_AMOUNT = re.compile(r"([0-9]{1,9})(%?)")


class _Rolling(NamedTuple):
    path: str
    surge: Any
    unavailable: Any

    def __str__(self) -> str:
        rounded = ", rounded down to 0" if _amount(self.unavailable, 100) else ""
        return f"maxSurge {self.surge}, maxUnavailable {self.unavailable}{rounded}"


def run(given: CheckInput) -> Results:
    plan = given.plan
    yield from check_rollout(given.scheduled, given.scheduled_neighbours, given.placer)
    for workload in given.workloads:
        if workload.claims and workload.manifest["kind"] not in WORKLOAD_KINDS:
            yield Skipped("rollout", f"berth does not know how {_name(workload)} is updated")
    if given.run == "plan" and plan.running:
        # What is pruned, and what an IngressController in another namespace takes the place of.
        planned = {workload.key for workload in plan.workloads}
        leaving = [old for old in given.outgoing if old.key not in planned]
        yield from check_transition(plan.workloads, plan.running, plan.fleet, leaving)
        yield from check_balancer(plan)


def check_rollout(workloads: Sequence[Workload], holders: Sequence[Workload], placer: Placer) -> Iterator[Finding]:
    surging: dict[str, _Rolling] = {}
    for workload in workloads:
        rolling = _rolling(workload)
        if not rolling or workload.replicas == 0 or (placer.fleet and not workload.nodes):
            continue
        if _amount(rolling.surge, 100) == 0 and _amount(rolling.unavailable, 100) == 0:
            cause = "has maxSurge 0 and maxUnavailable 0, so no pod could be replaced; the API server refuses that"
            yield _finding(workload, rolling, "error", cause, placer)
        elif _keeps_every_old_pod(workload, rolling):
            surging[_name(workload)] = rolling
    if not surging:
        return
    contention = Contention(workloads, holders, placer)
    room = Room(contention) if placer.fleet else None
    for position, workload in enumerate(contention.named(contention.subjects)):
        rolling = None if is_from_pods(workload) else surging.get(_name(workload))
        if rolling and (finding := _deadlock(workload, rolling, placer, room, position)):
            yield finding


def _name(workload: Workload) -> str:
    return f"{workload.kind} {workload.key}"


def _rolling(workload: Workload) -> _Rolling | None:
    """Returns a workload's rolling-update settings, with the API server's defaults; None if it does not roll."""
    kind = str(workload.manifest.get("kind"))
    if kind not in _STRATEGIES or is_from_pods(workload):
        return None
    field, rolling_type, settings = _STRATEGIES[kind]
    strategy = mapping(workload.manifest, "spec", field)
    if (strategy.get("type") or rolling_type) != rolling_type:
        return None
    surge, unavailable = (mapping(strategy, settings).get(name) for name in ("maxSurge", "maxUnavailable"))
    defaults: tuple[Any, Any] = (0, 1) if kind == "DaemonSet" else ("25%", "25%")
    if kind == "DeploymentConfig" and (_amount(surge, 100) or _amount(unavailable, 100)):
        defaults = (0, 0)
    return _Rolling(
        f"spec.{field}.{settings}",
        defaults[0] if surge is None else surge,
        defaults[1] if unavailable is None else unavailable,
    )


def _amount(value: Any, replicas: int) -> int | None:
    """Turns a number or a percentage into a count of pods, rounded down. None for anything else."""
    found = _AMOUNT.fullmatch(str(value))
    return None if not found else int(found[1]) * replicas // 100 if found[2] else int(found[1])


def _keeps_every_old_pod(workload: Workload, rolling: _Rolling) -> bool:
    """Tells whether an update ends no old pod before a new one is ready.

    Surge rounds up. With no surge, the controllers take one pod down even when maxUnavailable rounds to 0.
    """
    if not _amount(rolling.surge, 100):
        return False
    return workload.replicas is None or _amount(rolling.unavailable, workload.replicas) == 0


def _exclusive(workload: Workload) -> list[Claim]:
    """Returns the claims that a second pod on the node cannot have too."""
    return [claim for claim in workload.claims if claim.declared or (claim.bound and not claim.shared)]


def _deadlock(workload: Workload, rolling: _Rolling, placer: Placer, room: Room | None, at: int) -> Finding | None:
    keys = placer.keys_from_old_pods(workload)
    ports = listed(list(dict.fromkeys(claim.socket for claim in _exclusive(workload))))
    declares = any(claim.declared for claim in workload.claims)
    if not keys and not ports:
        return None
    obstacle = f"the old pod holds {ports}" if declares or not keys else "anti-affinity keeps it from the old pod"
    waits = f"starts a new pod before it stops an old one ({rolling})"

    def finding(severity: Severity, verdict: str, why: str) -> Finding:
        return _finding(workload, rolling, severity, f"{verdict}: it {waits}, but {obstacle}{why}", placer)

    if workload.replicas is None:
        waits = f"starts the new pod beside the old one (maxSurge {rolling.surge})"
        return finding("error", "can never finish an update", "")
    if not room:
        needs = counted(workload.replicas + 1, "node")
        doubt = f", so it needs {needs}, and there is no node list" if keys else ", which it does not declare"
        return replace(finding("warning", "may never finish an update", doubt), unchecked=bool(keys))
    if not keys:
        if workload.nodes.bit_count() <= workload.replicas:
            return finding("error", "can never finish an update", ", and it has no spare node")
        return finding("warning", "may never finish an update", ", and the scheduler, not told so, may pick its node")
    most = placer.topology.capacity(keys, workload.nodes)
    if most is not None and most <= workload.replicas:
        return finding("error", "can never finish an update", ", and it has no spare node")
    if most is None or not room.rivals[at] or not room.may_lack_room(at, extra=1):
        return None
    rivals = keys_of(room.contention.named(room.rivals[at]))
    if room.never_fits_one_more(at):
        return finding("error", "can never finish an update", f", and its other nodes are taken by {listed(rivals)}")
    return finding("warning", "may never finish an update", f", and {listed(rivals)} can take its spare nodes")


def _finding(workload: Workload, rolling: _Rolling, severity: Severity, cause: str, placer: Placer) -> Finding:
    fix = f"To stop the old pod first, {how_to_set(workload, rolling.path, {'maxSurge': 0, 'maxUnavailable': 1})}"
    port = next((claim.socket.port for claim in _exclusive(workload)), None)
    names = placer.fleet.names(workload.nodes)
    return Finding("rollout", severity, workload.where, f"{workload.key} {cause}", fix, (workload.key,), names, port)
