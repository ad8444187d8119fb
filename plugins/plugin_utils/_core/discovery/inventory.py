"""Finds the routers that run, and the least inventory that renders them as they are."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..checks.table import WAIVABLE
from ..ingress_controller.pods import KIND, OPERATOR_NAMESPACE, cluster_config
from ..inventory.shard_ports import PORT_KEYS
from ..inventory.wanted import Given, Wanted, read_inventory
from ..lifecycle.router_snapshot import lacks_more_than_values, with_placeholders
from ..model import marks
from ..model.controller_spec import POD_LABEL
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.objects import Obj, describe, dig, entries, identity_of, key_of, mapping, name_of, pod_template
from ..model.plan import Plan
from ..model.router import DEFAULTS
from ..model.wording import listed
from ..planning.planner import make_plan
from ..site.site import Site
from ..sockets.claims import is_router
from .controllers import ControllerShard
from .credentials import without_credentials
from .reservations import reservations_for
from .workloads import WorkloadShard

_LiveRouter = WorkloadShard | ControllerShard

_DEFAULT_KEYS = {"namespace": "default", "serviceaccount": "router", "host_network": True, "stats_user": "admin"}
_DEFAULT_PORTS = {"ports": [80, 443]} | {key: DEFAULTS[name] for key, name in PORT_KEYS.items() if name != "metrics"}
# A router always gives these a value. The snapshots of berth's first release leave it out.
_ALWAYS_SET = ("DEFAULT_CERTIFICATE_DIR", "DEFAULT_CERTIFICATE_PATH", "ROUTER_SERVICE_NAMESPACE", "STATS_USERNAME")
_FULL_SNAPSHOT = "Run discover on the cluster, or on the output of `oc get nodes,pods,services,{} -A -o json`."
_BY_HAND = "Leave it to its present owner, or write its shard yourself and compare with `--check --diff`."


class Discovered(NamedTuple):
    variables: Obj
    findings: list[Finding]  # what the inventory does not express, or needs before it can be used


def discover_inventory(wanted: Wanted, existing: Existing) -> Discovered:
    """Returns the inventory variables that render the running routers, and what they cannot express."""
    settings = {"berth_platform": wanted.settings.platform, "openshift_release": wanted.settings.release}
    if existing.platform == "kubernetes":
        settings["berth_platform"] = settings["berth_platform"] or "kubernetes"
    filled = {kind: list(map(with_placeholders, existing.all(kind))) for kind in ("Deployment", "DeploymentConfig")}
    existing = replace(existing, by_kind={kind: filled.get(kind, found) for kind, found in existing.by_kind.items()})
    search = _Search({name: value for name, value in settings.items() if value}, existing)
    shards, plan = search.shards()
    findings, variables = search.findings, dict(search.settings)
    for finding in plan.findings:
        if finding.severity == "error":
            findings.append(_note(f"`install` will refuse, as {finding.cause}", finding.fix, *finding.workloads))
    kinds = Counter(shard["kind"] for shard in shards)
    kind = max(kinds, key=lambda one: (kinds[one], one == "Deployment"), default="Deployment")
    if kind != "Deployment":
        variables["berth_router_kind"] = kind
    variables["openshift_hosted_routers"] = [
        _without_credentials(_without(shard, _DEFAULT_KEYS | {"kind": kind}), findings) for shard in shards
    ]
    if reserved := list(_reservations(plan, findings)):
        variables["berth_reserved_ports"] = reserved
    return Discovered(variables, findings)


class _Search:
    """Plans each guess against the cluster, so that only what renders the same pods gets into the inventory."""

    def __init__(self, settings: Obj, existing: Existing) -> None:
        self.settings, self._existing = settings, existing
        self.findings: list[Finding] = list(_unread_kinds(existing))

    def shards(self) -> tuple[list[Obj], Plan]:
        sources = list(self._sources())
        shards = _with_own_names([source.keys() for source in sources])
        plan = self._plan(shards)
        shards = [shard | (_rest(source, shard, plan) or {}) for source, shard in zip(sources, shards, strict=True)]
        plan, exact = self._plan(shards), []
        for source, shard in zip(sources, shards, strict=True):
            if fault := _fault(source, shard, plan):
                self._leave_out(source.live, fault, _BY_HAND)
            else:
                exact.append((source, shard))
                self.findings += _installed_already(source.live)
        # A port that is left out may be assigned another number, if it clashes with another's.
        short = [(source, _without(shard, _DEFAULT_PORTS)) for source, shard in exact]
        plan = self._plan([shard for _, shard in short])
        if not any(_fault(source, shard, plan) for source, shard in short):
            return [shard for _, shard in short], plan
        return [shard for _, shard in exact], self._plan([shard for _, shard in exact])

    def _plan(self, shards: Sequence[Obj]) -> Plan:
        variables = self.settings | {"openshift_hosted_routers": list(shards), "berth_adopt": True}
        wanted = read_inventory(Given(variables), WAIVABLE)
        return make_plan(wanted, Site(wanted, self._existing), {}).plan

    def _sources(self) -> Iterator[_LiveRouter]:
        existing = self._existing
        domain = str(dig(cluster_config(existing, "Ingress"), "spec", "domain") or "")
        controllers = [one for one in existing.all(KIND) if identity_of(one)[1] in ("", OPERATOR_NAMESPACE)]
        for controller in sorted(controllers, key=name_of):
            if dig(controller, "metadata", "deletionTimestamp"):
                self._leave_out(controller, "it is being deleted", "Run discover again when it is gone.")
            else:
                yield ControllerShard(controller, domain)
        names = set(map(name_of, controllers))
        for kind in ("DaemonSet", "Deployment", "DeploymentConfig", "StatefulSet"):
            for live in sorted(filter(is_router, existing.all(kind)), key=identity_of):
                if mapping(pod_template(live), "metadata", "labels").get(POD_LABEL) in names:
                    continue
                if obstacle := _obstacle(live):
                    self._leave_out(live, *obstacle)
                else:
                    yield WorkloadShard(live, existing)

    def _leave_out(self, live: Obj, reason: str, fix: str) -> None:
        self.findings.append(_note(f"{describe(live)} is not in the inventory: {reason}", fix, key_of(live)))


def _obstacle(live: Obj) -> tuple[str, str] | None:
    """Says why a router's workload cannot become a shard, and what to do about it; None if it can."""
    template = pod_template(live)
    if controller := mapping(template, "metadata", "labels").get(POD_LABEL):
        reason = f"the ingress operator makes it of IngressController {controller}, which was not read"
        return reason, _FULL_SNAPSHOT.format("deployments,ingresscontrollers")
    if live["kind"] not in ("Deployment", "DeploymentConfig"):
        return f"a shard cannot be a {live['kind']}", "List its manifest under berth_operators."
    for owner in entries(live, "metadata", "ownerReferences"):
        if owner.get("controller"):
            return f"{owner.get('kind')} {owner.get('name')} controls it", "Leave it to that owner."
    env = (variable for container in entries(template, "spec", "containers") for variable in entries(container, "env"))
    if any(variable.get("name") in _ALWAYS_SET and len(variable) == 1 for variable in env):
        return "the snapshot leaves out its variables' values", _FULL_SNAPSHOT.format(f"{live['kind'].lower()}s")
    if lacks_more_than_values(live):
        reason = "the snapshot leaves out arguments, annotations or headers of its pod that may hold a secret"
        return reason, _FULL_SNAPSHOT.format(f"{live['kind'].lower()}s")
    return None


def _installed_already(live: Obj) -> Iterator[Finding]:
    if owner := marks.inventory_of(live):
        cause = f"the inventory {owner} has installed {describe(live)}, and adopting would take it away from that one"
        fix = "Take its shard out of this file. Or, if this file replaces that inventory, set:"
        fix += f'\n  berth_inventory_id: "{owner}"'
        yield _note(cause, fix, key_of(live))


def _unread_kinds(existing: Existing) -> Iterator[Finding]:
    for kind in (KIND, "Deployment", "DeploymentConfig", "DaemonSet", "Pod", "Service"):
        if kind in existing.unreadable:
            yield _note(f"no {kind} could be read: {existing.unreadable[kind]}", "Use an account that may list them.")
    own = (live for kind in ("Deployment", "DeploymentConfig") for live in existing.all(kind) if is_router(live))
    if not existing.live and not existing.knows("Service") and any(not _obstacle(live) for live in own):
        cause = "the snapshot has no Services, so those of the shards are berth's usual ones"
        yield _note(cause, _FULL_SNAPSHOT.format("deployments,deploymentconfigs"))


def _with_own_names(shards: list[Obj]) -> list[Obj]:
    """Moves an IngressController's shard to the operator's namespace if another shard has its name.

    An IngressController and a Deployment may have one name, but two shards of one namespace may not.
    """
    taken = {(shard["namespace"], shard["name"]) for shard in shards if shard["kind"] != KIND}
    clashing = [shard for shard in shards if shard["kind"] == KIND and (shard["namespace"], shard["name"]) in taken]
    return [shard | {"namespace": OPERATOR_NAMESPACE} if shard in clashing else shard for shard in shards]


def _rest(source: _LiveRouter, shard: Obj, plan: Plan) -> Obj | None:
    """Returns what the planned shard still lacks, or None when it could not be rendered."""
    name = f"router/{shard['namespace']}/{shard['name']}"
    return next((source.rest(bundle) for bundle in plan.bundles if bundle.name == name), None)


def _fault(source: _LiveRouter, shard: Obj, plan: Plan) -> str:
    rest = _rest(source, shard, plan)
    if rest is None:
        return "a shard cannot have its name, namespace or selector"
    places = [*rest.get("env", ()), *(edit["key"] for edit in rest.get("edits", ()))]
    return f"no key or edit gives it the same {listed(list(dict.fromkeys(places)))}" if places else ""


def _without(shard: Obj, defaults: Obj) -> Obj:
    return {key: value for key, value in shard.items() if key not in defaults or defaults[key] != value}


def _without_credentials(shard: Obj, findings: list[Finding]) -> Obj:
    variables: list[str] = []
    safe: Obj = without_credentials(shard, shard["name"], variables)
    if variables:
        cause = f"shard {shard['name']} has credentials written in its spec, which the inventory only refers to"
        findings.append(_note(cause, f"Define {listed(variables, 20)} in a vault, with the values that it has now."))
    return safe


def _reservations(plan: Plan, findings: list[Finding]) -> Iterator[Obj]:
    for workload in plan.holders:
        entry, shared = reservations_for(plan, workload)
        if shared:
            cause = f"{workload.key} has {listed(shared)} on nodes where a shard has too, so the registry omits that"
            findings.append(_note(cause, "Run `audit`, which says whether they clash.", workload.key))
        if entry:
            yield entry


def _note(cause: str, fix: str, *workloads: str) -> Finding:
    return Finding("input", "warning", "", cause, fix, workloads, from_run=True)
