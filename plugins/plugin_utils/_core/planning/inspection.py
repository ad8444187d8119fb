"""Runs every check on a finished plan."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..checks.placement import check_placement
from ..checks.pod_security import check_pod_security
from ..checks.pod_spec import check_pod_spec
from ..checks.port_conflict import check_port_conflicts
from ..checks.port_mismatch import check_port_mismatch
from ..checks.port_node_range import check_port_node_range
from ..checks.port_reserved import check_port_reserved
from ..checks.port_undeclared import check_port_undeclared
from ..checks.port_unregistered import check_port_unregistered
from ..checks.rollout import check_rollout
from ..checks.route_coverage import check_route_coverage
from ..checks.scc import check_scc
from ..checks.twins import check_twins
from ..inventory.wanted import Wanted
from ..model.findings import Finding
from ..model.plan import Plan
from ..model.workload import HowToMove
from ..placement.placer import Placer
from ..render.secrets import exposed_secrets
from .occupancy import Occupancy
from .scene import Scene


class Inspection(NamedTuple):
    """A check that most plans have no input for is imported late, since imports slow a small plan."""

    plan: Plan
    wanted: Wanted
    scene: Scene
    placer: Placer
    occupancy: Occupancy
    how_to_move: HowToMove

    def findings(self, so_far: Sequence[Finding]) -> list[Finding]:
        return [*self._ports(so_far), *self._hosts(), *self._pods(), *self._objects(), *self._cluster()]

    def _ports(self, so_far: Sequence[Finding]) -> Iterator[Finding]:
        workloads, registry, move = self.plan.workloads, self.scene.registry, self.how_to_move
        yield from self._root_causes(check_port_conflicts(workloads, self.plan.holders, self.placer, move))
        # Rendering has named the edits that disagree, which says more than their result does.
        told = {key for f in so_far if (f.check, f.severity) == ("port-mismatch", "error") for key in f.workloads}
        yield from check_port_mismatch([workload for workload in workloads if workload.key not in told])
        yield from check_port_undeclared(workloads)
        yield from check_port_reserved(workloads, registry, move)
        yield from check_port_unregistered(workloads, registry)
        yield from check_port_node_range(workloads, self.plan.node_ports, move)

    def _root_causes(self, conflicts: Iterable[Finding]) -> Iterator[Finding]:
        """Workloads that a written port keeps apart share assigned ones. Moving the written one moves those too."""
        found = list(conflicts)
        assigned = {(w.key, c.socket.port) for w in self.plan.workloads for c in w.claims if c.origin == "assigned"}
        derived = {f for f in found if any((key, f.port) in assigned for key in f.workloads)}
        explained = {(key, f.severity) for f in found if f not in derived for key in f.workloads}
        for finding in found:
            ours = [key for key in finding.workloads if (key, finding.port) in assigned]
            if not ours or not all({(key, "error"), (key, finding.severity)} & explained for key in ours):
                yield finding

    def _hosts(self) -> Iterator[Finding]:
        plan, scene, workloads = self.plan, self.scene, self.plan.workloads
        ranges = {plan.source_ports, *(report.source_ports for report in scene.reports.values())}
        if any(low <= claim.socket.port <= high for low, high in ranges for w in workloads for claim in w.claims):
            from ..checks.port_ephemeral import check_port_ephemeral

            reserving = plan.fleet.named(scene.preparable) if self.wanted.settings.manage_reservations else 0
            yield from check_port_ephemeral(
                workloads, plan.fleet, scene.reports, plan.source_ports, reserving, self.how_to_move
            )
        if scene.reports:
            from ..checks.port_in_use import check_port_in_use

            yield from check_port_in_use(
                workloads, plan.fleet, scene.reports, plan.running, plan.holders, self.how_to_move
            )

    def _pods(self) -> Iterator[Finding]:
        plan, existing, workloads = self.plan, self.scene.existing, self.plan.workloads
        yield from check_pod_spec(workloads)
        yield from check_placement(workloads, plan.holders, self.placer)
        yield from check_rollout(workloads, plan.holders, self.placer)
        yield from check_pod_security(workloads, plan.objects, existing, plan.platform, plan.release)
        if plan.platform == "openshift":
            yield from check_scc(workloads, plan.objects, existing, plan.release)

    def _objects(self) -> Iterator[Finding]:
        plan, wanted = self.plan, self.wanted
        yield from check_twins(plan.bundles)
        for bundle in plan.bundles:
            yield from exposed_secrets(bundle.objects, wanted.secrets, bundle.where)
        if any(shard.certificate for shard in wanted.shards):
            from ..checks.certificate import check_certificates

            yield from check_certificates(wanted.shards, plan.bundles, wanted.settings.subdomain)
        if wanted.settings.router_kind == "IngressController":
            from ..ingress_controller.checks import check_controllers

            controllers = [(b.objects[0], b.where) for b in plan.bundles if b.name.startswith("router/")]
            yield from check_controllers(controllers, self.scene.existing, plan.release)

    def _cluster(self) -> Iterator[Finding]:
        plan, existing = self.plan, self.scene.existing
        yield from check_route_coverage(plan.workloads, plan.holders, plan.running, existing)
        if plan.running:
            from ..lifecycle.transition import check_transition

            # What is pruned, and what an IngressController in another namespace takes the place of.
            planned = {workload.key for workload in plan.workloads}
            leaving = [old for old in self.occupancy.outgoing if old.key not in planned]
            yield from check_transition(plan.workloads, plan.running, plan.fleet, leaving)
        if existing.by_kind:
            from ..lifecycle.mark_format import check_mark_format

            yield from check_mark_format(plan.objects, existing, plan.inventory_id)
        if existing.live:
            from ..lifecycle.ownership import check_ownership

            yield from check_ownership(plan.objects, existing, plan.inventory_id, self.wanted.settings.adopt)
