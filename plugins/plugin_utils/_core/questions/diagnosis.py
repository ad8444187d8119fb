"""Finds why a pod is Pending, refused or crash-looping, from what the cluster says and what the checks find."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..hosts.crashes import PORT_IN_USE, failed_binds_in
from ..lifecycle.health import is_ready
from ..lifecycle.trouble import (
    UNSCHEDULABLE,
    Trouble,
    event_trouble,
    fresh_crash,
    pod_text,
    pod_trouble,
    workload_trouble,
)
from ..model.findings import Finding
from ..model.objects import Obj, containers_of, dig, entries, name_of, namespace_of
from ..model.plan import Plan
from ..model.sockets import IN_ITS_LOG, Claim, Socket
from ..model.wording import counted, listed
from ..model.workload import HowToMove, Workload
from ..site.site import Site
from .port_users import PortUser, users_of_port
from .subject import Subject

UNKNOWN = "The cause is none that berth knows"
_NOT_ALLOWED = re.compile(r"(?i)(bind|listen).*permission denied|permission denied.*(bind|listen)")
_SCARCE = re.compile(r"Insufficient [\w./-]*\w|Too many pods")
_NUMBER = re.compile(r"(?<![\w.])[1-9]\d{1,4}(?![\w.])")
_LOOK_UP = "Look up which ports the program opens, and ask `berth who PORT --probe` for each."
_MOST_PODS = 3
_LOG_LINES = 5


@dataclass
class Diagnosis:
    """The search for the causes of one subject's trouble."""

    subject: Subject
    site: Site
    audited: Plan
    how_to_move: HowToMove
    events: Sequence[Obj]  # of its namespace
    read_log: Callable[[Obj, str], str]  # takes a pod and a container's name
    judge_anew: Callable[[], Sequence[Finding]]  # the findings that its manifest would get, were it installed now
    seen: list[str] = field(default_factory=list)  # what the cluster says, for people

    def findings(self) -> list[Finding]:
        """Returns the causes of the subject's trouble, and notes in `seen` what the cluster shows."""
        subject = self.subject
        self.seen.append(f"{subject.kind} {subject.key}: {sum(map(is_ready, subject.pods))} of {self._pods} ready")
        troubles = list({(one.sort, one.fix, _node_of(one.pod)): one for one in self._troubles()}.values())
        found: list[Finding] = []
        for trouble in troubles[:_MOST_PODS]:
            self.seen.append(trouble.cause)
            found += self._causes(trouble) or [self._unknown(trouble)]
        if more := len(troubles[_MOST_PODS:]):
            self.seen.append(f"{counted(more, 'more pod')} in trouble; name one to have it explained")
        if not troubles:
            # Two routers on one socket are both Ready.
            found = [one for one in self._own(self.audited.findings) if one.severity == "error"]
            self.seen.append("No pod of it is Pending, refused or crash-looping.")
        return list(dict.fromkeys(found))

    @property
    def _pods(self) -> str:
        return counted(len(self.subject.pods), "pod")

    @property
    def _workload(self) -> Workload | None:
        mine = (self.subject.kind, self.subject.key)
        uids = {dig(pod, "metadata", "uid") for pod in self.subject.pods} - {None}
        return next((one for one in self.audited.running if (one.kind, one.key) == mine or one.pod_uids & uids), None)

    def _troubles(self) -> Iterator[Trouble]:
        manifest, pods = self.subject.manifest, self.subject.pods
        for pod in (pod for pod in pods if dig(pod, "status", "phase") != "Succeeded"):
            if trouble := pod_trouble(pod) or fresh_crash(pod):
                yield trouble
            elif not is_ready(pod):
                yield self._not_ready(pod)
        if not manifest or manifest["kind"] == "Pod" or not manifest.get("status"):
            return
        wanted = dig(manifest, "status", "desiredNumberScheduled") or dig(manifest, "spec", "replicas") or 0
        if isinstance(wanted, int) and len(pods) < wanted:
            troubles = [*map(event_trouble, self._warnings(manifest)[-1:]), workload_trouble(manifest)]
            missing = Trouble(f"it has {len(pods)} of the {wanted} pods that it should have", "Look at its events.")
            yield next(filter(None, troubles), missing)
        elif (trouble := workload_trouble(manifest)) and "refused" in trouble.cause:
            yield trouble  # in a rollout, while the old pods still run

    def _not_ready(self, pod: Obj) -> Trouble:
        status = dig(pod, "status", "message") or dig(pod, "status", "phase")
        said = "".join(f"; {event.get('reason')}: {event.get('message')}" for event in self._warnings(pod)[-1:])
        statuses = entries(pod, "status", "containerStatuses")
        container = next((str(status.get("name")) for status in statuses if not status.get("ready")), "")
        fix = f"See `kubectl -n {namespace_of(pod) or 'default'} describe pod {name_of(pod)}`."
        return Trouble(f"{pod_text(pod)} is not ready ({status}){said}", fix, pod=pod, container=container)

    def _warnings(self, obj: Obj) -> list[Obj]:
        about = [
            event
            for event in self.events
            if event.get("type") == "Warning"
            and (dig(event, "involvedObject", "kind"), dig(event, "involvedObject", "name"))
            == (obj["kind"], name_of(obj))
        ]
        return sorted(about, key=lambda event: str(event.get("lastTimestamp") or event.get("eventTime")))

    def _causes(self, trouble: Trouble) -> list[Finding]:
        if trouble.sort == UNSCHEDULABLE:
            return self._why_pending(trouble)
        if trouble.pod:
            return self._why_failing(trouble, trouble.pod)
        checks = {"PodSecurity": "pod-security", "security context constraint": "scc"}
        named = [check for words, check in checks.items() if words in trouble.cause]
        return self._own(self.judge_anew(), *named) if named else []

    def _why_pending(self, trouble: Trouble) -> list[Finding]:
        found = self._out_of_resources(trouble)
        if "free ports" in trouble.cause:
            found += list(self._held_from_scheduler()) or self._own(self.audited.findings, "rollout", "placement")
        elif not found and re.search(r"affinity|selector|taint|unschedulable", trouble.cause):
            return self._own(self.audited.findings, "placement", "rollout") or self._own(self.judge_anew(), "placement")
        return found

    def _out_of_resources(self, trouble: Trouble) -> list[Finding]:
        """Returns the audit's sums where it has them, and else the scheduler's word, which covers any resource."""
        if not (scarce := list(dict.fromkeys(_SCARCE.findall(trouble.cause)))):
            return []
        cause = f"{self.subject.key} stays Pending, because its nodes have no room for it: {listed(scarce)}"
        fix = "Lower its requests, or make room; this shows what takes it:\n  kubectl describe nodes"
        said = Finding("resources", "error", "", cause, fix, (self.subject.key,))
        return self._own(self.audited.findings, "resources") or [said]

    def _held_from_scheduler(self) -> Iterator[Finding]:
        if not (workload := self._workload):
            return
        for claim in (claim for claim in workload.claims if claim.declared):
            rivals = [
                other
                for other in self.audited.running
                if other is not workload and other.running_on & workload.nodes
                if any(one.declared and claim.declared and one.declared.clashes(claim.declared) for one in other.claims)
            ]
            if rivals:
                names = [self.site.fleet.names(other.running_on & workload.nodes) for other in rivals]
                held = [f"{other.kind} {other.key} on {listed(on, 3)}" for other, on in zip(rivals, names, strict=True)]
                cause = (
                    f"{workload.key} stays Pending, because it needs {claim.socket}, which is held by {listed(held)}"
                )
                fix = f"{self.how_to_move(workload, claim)}\nOr give it nodes that have the port free."
                keys, nodes = (workload.key, *(other.key for other in rivals)), tuple(sorted(set().union(*names)))
                yield Finding("port-conflict", "error", "", cause, fix, keys, nodes, claim.socket.port)

    def _why_failing(self, trouble: Trouble, pod: Obj) -> list[Finding]:
        log = self.read_log(pod, trouble.container).splitlines() if trouble.container else []
        refusals = [line for line in log if PORT_IN_USE.search(line) or _NOT_ALLOWED.search(line)]
        self.seen += [f"log: {line.strip()}" for line in refusals[-1:] or log[-_LOG_LINES:]]
        if trouble.container and not log:
            command = f"kubectl -n {namespace_of(pod) or 'default'} logs {name_of(pod)} -c {trouble.container}"
            self.seen.append(f"berth found no log of that container; see `{command} --previous`")
        said, workload = refusals[-1] if refusals else trouble.cause, self._workload
        if _NOT_ALLOWED.search(said):
            cause = f"{pod_text(pod)} may not bind its port: below 1024 that takes root or a file capability"
            fix = "Give it a port from 1024 up, or run its container as root with the capability NET_BIND_SERVICE."
            return self._own(self.audited.findings, "port-privileged") or [
                Finding("rollout", "error", "", cause, fix, (self.subject.key,), (_node_of(pod),))
            ]
        if not (workload and PORT_IN_USE.search(said)):
            return self._own(self.audited.findings, "port-in-use", "port-conflict", "port-mismatch", errors=True)
        claims = [claim for claim in workload.claims if claim.container in ("", trouble.container)]
        if named := [Socket(port, protocol) for protocol, port in sorted(failed_binds_in(said))]:
            by_port = {claim.socket[:2]: claim for claim in workload.claims}
            claims = [by_port.get(socket[:2]) or Claim("", socket, "inferred", IN_ITS_LOG) for socket in named]
        holders = {claim: found for claim in claims if (found := self._holders(claim, workload, _node_of(pod)))}
        if holders:
            return [self._blocked(workload, pod, claim, found) for claim, found in holders.items()]
        if not named and (guess := self._held_in_its_words(workload, pod, trouble.container)):
            return [guess]
        return [self._holder_unknown(workload, pod, claims, is_named=bool(named))]

    def _held_in_its_words(self, workload: Workload, pod: Obj, container: str) -> Finding | None:
        """Looks for a held port among the numbers in a container's command, for a log that names none."""
        containers = containers_of(pod)
        words = " ".join(
            f"{one.get('command')} {one.get('args')}" for one in containers if one.get("name") == container
        )
        for port in dict.fromkeys(map(int, _NUMBER.findall(words))):
            claim = Claim("", Socket(port), "inferred", f"the command of container {container}")
            if holders := [user for user in self._holders(claim, workload, _node_of(pod)) if user.state != "reserves"]:
                found = self._blocked(workload, pod, claim, holders)
                return replace(found, cause=f"{found.cause}, going by {claim.source}, as its log names no port")
        return None

    def _holders(self, claim: Claim, workload: Workload, node: str) -> list[PortUser]:
        """Returns who holds a port on a node: as its sockets show, or else as a pod spec or the registry does."""
        here = self.site.fleet.named([node])
        users = [
            user
            for user in users_of_port(claim.socket.port, self.site, self.audited, ())
            if user.nodes & here and user.workload != workload.key and user.state != "wants"
            if user.socket.clashes(claim.socket)
        ]
        seen = [user for user in users if user.state in ("listens", "connects")]
        return seen if node in self.site.reports else [user for user in users if user.state == users[0].state]

    def _blocked(self, workload: Workload, pod: Obj, claim: Claim, holders: Sequence[PortUser]) -> Finding:
        who = listed(list(dict.fromkeys(f"{user.who} ({user.evidence})" for user in holders)), 3)
        how = "reserved there for" if holders[0].state == "reserves" else "held there by"
        cause = f"{pod_text(pod)} cannot bind {claim.socket}, which is {how} {who}"
        fix = f"{self.how_to_move(workload, claim)}\nOr stop or move {holders[0].who}."
        keys = tuple(dict.fromkeys((workload.key, *(user.workload for user in holders if user.workload))))
        return Finding("port-in-use", "error", "", cause, fix, keys, (_node_of(pod),), claim.socket.port)

    def _holder_unknown(self, workload: Workload, pod: Obj, claims: Sequence[Claim], *, is_named: bool) -> Finding:
        node, only = _node_of(pod), claims[0] if len(claims) == 1 else None
        ports = listed([str(claim.socket) for claim in claims])
        cause = f"{pod_text(pod)} cannot bind {ports if is_named else 'a port that its log does not name'}"
        if node in self.site.reports and not is_named:
            known = f"nothing held {ports} when the node was read" if claims else "berth knows none of its ports"
            cause += f", and {known}"
            fix, only = _LOOK_UP, None
        elif node in self.site.reports:
            cause += ", though nothing else held it when the node was read"
            fix = "Check whether it opens the port twice. If not, the holder has gone, and its next start will work."
        else:
            held = "has it" if is_named else f"has {ports}"
            cause += (
                f", and no pod that berth knows {held} there, so a process of the host may"
                if claims
                else ", and berth knows none of its ports"
            )
            fix = (
                f"Mend what kept the probe from reading {node}, as its warning says, and ask again."
                if self.site.probed
                else "Run again with --probe, which reads the node's sockets and names the process."
            )
            if not claims:
                fix = _LOOK_UP
        fix += f"\nOr: {self.how_to_move(workload, only)}" if only else ""
        return Finding("port-in-use", "error", "", cause, fix, (workload.key,), (node,), only and only.socket.port)

    def _unknown(self, trouble: Trouble) -> Finding:
        cause = f"{trouble.cause.rstrip('.')}. {UNKNOWN}"
        return Finding("rollout", "error", "", cause, trouble.fix, (self.subject.key,), from_run=True)

    def _own(self, findings: Sequence[Finding], *checks: str, errors: bool = False) -> list[Finding]:
        key = self._workload.key if self._workload else self.subject.key
        return [
            finding
            for finding in findings
            if key in finding.workloads and (not checks or finding.check in checks)
            if finding.severity == "error" or (finding.severity == "warning" and not errors)
        ]


def _node_of(pod: Obj | None) -> str:
    return str(dig(pod, "spec", "nodeName") or "")
