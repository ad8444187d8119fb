"""port-mismatch: env, arguments, declared ports or probes that disagree. It is an error when something will fail.

Case, and severity:
- a port named for a purpose is declared on one number and bound on another: error; a warning if it is neither on the
  host nor probed, or if the flag's name is ambiguous
- a program's only declared port is not the one that its `--port` or `--listen` opens: error; a warning if its name
  suggests another purpose
- a router's variables differ from its declared ports or probes, or hold no port: error
- `hostPort` differs from `containerPort` under `hostNetwork`: error
- a probe names a port that its container lacks, or misses the health flag's port: error
- a probe goes to the pod's address while the process listens on loopback: error
- a port setting holds `$VAR` or `${VAR}` outside a shell script: error in a flag, warning in a variable
- a variable or `prometheus.io/port` differs from the flag: warning
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from ..inventory.statements import statements_of
from ..model.findings import Finding, Severity
from ..model.sockets import ANY_V4, ANY_V6, BY_DEFAULT, IN_CONFIG_MAP, NODE_ADDRESS, Socket
from ..model.wording import listed, nearest, show
from ..model.workload import Workload
from ..ports.rewrites import Rewrite, Statements, how_to_rewrite
from ..ports.slots import variable_of
from ..sockets.claims import is_vouched_for
from ..sockets.container_settings import FILE
from ..sockets.listeners import SERVED, Listener, is_redacted, purpose_of
from ..sockets.pod_ports import SCRAPE_PORT, DeclaredPort, PodPorts, Probe
from ..sockets.router_sockets import serves_metrics
from .check_input import CheckInput, Results


class _Mismatch(NamedTuple):
    fails: bool
    container: str
    cause: str
    fix: str
    port: int | None = None
    changes: tuple[Rewrite, ...] = ()  # for the first way out
    own: tuple[Rewrite, ...] = ()  # in place of those, where berth has written the ports and probes itself


def run(given: CheckInput) -> Results:
    # Rendering has named the edits that disagree, which says more than their result does.
    told = {key for f in given.earlier if (f.check, f.severity) == ("port-mismatch", "error") for key in f.workloads}
    workloads = [workload for workload in given.workloads if workload.key not in told]
    return check_port_mismatch(workloads, partial(statements_of, given.wanted))


def check_port_mismatch(workloads: Sequence[Workload], stated: Statements = lambda where: ()) -> Iterator[Finding]:
    for workload in workloads:
        pod = PodPorts(workload.manifest, surroundings=workload.surroundings)
        known = {claim.socket.port for claim in workload.claims if is_vouched_for(claim)}
        rules = (_host_ports(pod), _declared_ports(pod), _binds(pod, workload), _probes(pod, known))
        given: set[str] = set()
        for fault in sorted(chain(*rules, _settings(pod), _references(pod)), key=lambda fault: not fault.fails):
            steps = _exact_steps(fault, workload, stated)
            # One wrong value can contradict a port, a probe and a variable at once.
            if steps not in given:
                given |= {steps} - {""}
                subject = f"{workload.key}, container {fault.container}" if fault.container else workload.key
                cause, fix = f"in {subject}, {fault.cause}", steps or fault.fix
                severity: Severity = "error" if fault.fails else "warning"
                yield Finding("port-mismatch", severity, workload.where, cause, fix, (workload.key,), port=fault.port)


def _exact_steps(fault: _Mismatch, workload: Workload, stated: Statements) -> str:
    """Returns the fix with the lines for one way out, or nothing where berth does not know their place."""
    if not workload.where or (workload.kind == "IngressController"):
        return ""
    # In berth's own manifests, the value to mend is one that the user wrote.
    if not workload.written and (steps := how_to_rewrite(workload, fault.own, stated)):
        return "\n".join(steps)
    if not (steps := how_to_rewrite(workload, fault.changes, stated)):
        return ""
    lead = "For the first" if ", or " in fault.fix else "For that"
    return "\n".join([fault.fix, f"{lead}, {steps[0][0].lower()}{steps[0][1:]}", *steps[1:]])


def _renumbering(pod: PodPorts, port: DeclaredPort, number: int) -> tuple[Rewrite, ...]:
    olds = {"containerPort": port.number, "hostPort": pod.host_network and port.host_port}
    return tuple(Rewrite(port.entry, field, old, number) for field, old in olds.items() if old and old != number)


def _retelling(pod: PodPorts, listener: Listener, number: int | None) -> tuple[Rewrite, ...]:
    """Returns the change that moves a listener to this number, through the variable that berth gives it, if any."""
    if not (listener.text and listener.port and number and str(listener.port) in listener.text.written):
        return ()
    env = pod.settings[listener.container].env
    names = (variable_of(port.name) for port in pod.declared if port.number == number)
    name = next((name for name in names if name in env and env[name].value == str(number)), "")
    new = f"$({name})" if name and listener.source.startswith("flag") else number
    return (Rewrite(listener.text.holder, listener.text.key, listener.port, new, listener.text.start),)


def _host_ports(pod: PodPorts) -> Iterator[_Mismatch]:
    for port in pod.declared if pod.host_network else ():
        if port.host_port not in (None, port.number):
            cause = (
                f"{port} has containerPort {port.number} and hostPort {port.host_port},"
                " which the API server refuses under hostNetwork"
            )
            fix = f"Make hostPort {port.number} too, or turn hostNetwork off."
            yield _Mismatch(True, port.container, cause, fix, port.host_port, _renumbering(pod, port, port.number))


def _declared_ports(pod: PodPorts) -> Iterator[_Mismatch]:
    """Yields a socket that is opened on one number and declared on another."""
    idle = [port for port in pod.declared if not any(map(port.is_opened_by, pod.listeners))]
    for listener in pod.listeners:
        if listener.evidence == "possible" or listener.doubt:
            continue
        is_router = listener.container == pod.router_name
        own = [port for port in pod.declared if port.container == listener.container]
        listing = [port for port in pod.declared if port.is_opened_by(listener)]
        named = [port for port in own if _is_named_for(port, listener, is_router)]
        if any(port in listing for port in named):
            continue
        if listing:
            wrong, sure = [port for port in named if _is_swapped(port, pod, listener)], listener.exact
        elif wrong := [port for port in named if port in idle or _is_swapped(port, pod, listener)]:
            sure = listener.exact
        else:
            wrong, sure = _stand_ins(listener, own, idle, is_router)
        if wrong:
            port = wrong[0]
            idle = [other for other in idle if other is not port]
            probed = any(probe.number == port.number for probe in pod.probes)
            yield _Mismatch(
                sure and (is_router or pod.host_network or bool(port.host_port) or probed),
                listener.container,
                f"{port} is declared as {port.number}, but the process binds {listener.port} by {listener.source}",
                f"Declare {listener.port} in its place, or set {_setting_of(listener)} to {port.number}.",
                listener.port,
                _renumbering(pod, port, listener.socket.port),
                _retelling(pod, listener, port.number),
            )


def _setting_of(listener: Listener) -> str:
    if listener.known and listener.source.startswith(BY_DEFAULT):
        return listener.known.settings[0].removeprefix(FILE) if listener.known.settings else "the program's port"
    return listener.source.partition(IN_CONFIG_MAP)[0].rpartition(" ")[2]


def _binds(pod: PodPorts, workload: Workload) -> Iterator[_Mismatch]:
    """Compares the ports of `binds` with the declared ones. They have no names, but 80 and 443 need none."""
    for claim in workload.claims:
        # A number that a flag states as well is compared under that flag's purpose.
        if not is_vouched_for(claim) or any(one.socket[:2] == claim.socket[:2] for one in pod.listeners):
            continue
        for port in pod.declared:
            named = (
                port.name == {80: "http", 443: "https"}.get(claim.socket.port)
                and port.protocol == claim.socket.protocol
            )
            if named and not any(map(port.is_opened_by, pod.listeners)):
                cause = (
                    f"{port} is declared as {port.number}, but the process binds {claim.socket.port} by {claim.source}"
                )
                fix = f"Declare {claim.socket.port} in its place, or make the process listen on {port.number}."
                changes = _renumbering(pod, port, claim.socket.port)
                yield _Mismatch(True, port.container, cause, fix, claim.socket.port, changes)


def _is_named_for(port: DeclaredPort, listener: Listener, is_router: bool) -> bool:
    if is_router and listener.bound and listener.purpose in ("stats", "metrics"):
        # The ingress operator calls the one stats port `metrics`.
        return port.name in (listener.purpose, "metrics", "router-stats")
    return bool(port.name) and listener.protocol in (None, port.protocol) and purpose_of(port.name) == listener.purpose


def _is_swapped(port: DeclaredPort, pod: PodPorts, listener: Listener) -> bool:
    """Tells whether the port that is named for this listener is opened for another purpose, and for that alone."""
    purposes = {other.purpose for other in pod.listeners if port.is_opened_by(other)}
    same_container = all(other.container == port.container for other in pod.listeners if port.is_opened_by(other))
    rivals = ({"http", "https"} if listener.purpose in ("http", "https") else {*SERVED.values()}) - {listener.purpose}
    # RKE2 calls kube-proxy's health port `metrics`. The probes show that its number is the one that was meant.
    is_probed = any(probe.number == port.number for probe in pod.probes)
    if purposes == {"health"} and is_probed and listener.source.startswith(BY_DEFAULT):
        return False
    return bool(purposes) and same_container and purposes <= rivals


def _stand_ins(
    listener: Listener, own: list[DeclaredPort], idle: list[DeclaredPort], is_router: bool
) -> tuple[list[DeclaredPort], bool]:
    """Returns the idle ports that are meant for the listener despite their names, and whether that is sure."""
    candidates = [port for port in own if port in idle and port.protocol == "TCP"]
    if listener.socket.is_loopback or listener.evidence != "certain":
        return [], False
    unnamed = [port for port in candidates if not port.name]
    if is_router:
        return unnamed if listener.purpose in ("http", "https") else [], True
    if not listener.main:
        return [], False
    general = [port for port in candidates if port.name and purpose_of(port.name) in ("http", "https", "main")]
    if listener.purpose in ("http", "https"):
        return unnamed, len(own) <= 2
    # A program's only declared port is its principal one, unless it is named for something else.
    return general + unnamed or (candidates if len(own) == 1 else []), len(own) == 1 and bool(general + unnamed)


def _probes(pod: PodPorts, known: set[int]) -> Iterator[_Mismatch]:
    faults: dict[tuple[str, str], list[tuple[Probe, _Mismatch]]] = {}
    for probe in pod.probes:
        if fault := _probe_fault(probe, pod, known):
            faults.setdefault((fault.container, fault.cause), []).append((probe, fault))
    for alike in faults.values():
        kinds, first = [probe.kind for probe, _ in alike], alike[0][1]
        changes = tuple(change for _, fault in alike for change in fault.changes)
        yield first._replace(
            cause=f"{listed(kinds)} {'aim' if kinds[1:] else 'aims'} at {first.cause}", changes=changes
        )


def _probe_fault(probe: Probe, pod: PodPorts, known: set[int]) -> _Mismatch | None:
    if probe.number is None:
        names = [port.name for port in pod.declared if port.container == probe.container and port.name]
        fix = f"Use a number{f' or one of: {listed(names)}' if names else ', or declare a port of that name'}."
        written = str(probe.handler["port"])
        served = (name for purpose in ("health", "stats") for name in names if purpose_of(name) == purpose)
        likeliest = nearest(written, names) or next(served, None)
        changes = (Rewrite(probe.handler, "port", written, likeliest),) if likeliest else ()
        cause = f"port {show(probe.handler['port'])}, which it does not have"
        return _Mismatch(True, probe.container, cause, fix, None, changes)
    serving = [listener for listener in pod.listeners if listener.bound and listener.socket[:2] == probe.socket[:2]]
    if serving:
        return _unreachable(probe, serving)
    own = [listener for listener in pod.listeners if listener.container == probe.container and listener.bound]
    if not pod.knows_all_of(probe.container):
        own = [listener for listener in own if not (listener.known and listener.source.startswith(BY_DEFAULT))]
    probed = {other.number for other in pod.probes}
    if is_router := probe.container == pod.router_name:
        meant = [listener for listener in own if listener.purpose in ("stats", "metrics")]
    else:
        meant = [listener for listener in own if listener.purpose == "health" and listener.port not in probed]
    names = [port.name for port in pod.declared if port.number == probe.number]
    if not meant and not names:
        # A bare --port says nothing of where the program answers probes.
        meant = [one for one in own if one.main and one.purpose != "main" and one.port not in probed]
    if probe.number in known and not is_router:
        return None
    if not meant:
        if names or not pod.leaves_unanswered(probe):
            return None
        opened = listed([listener.port for listener in pod.listeners if listener.socket.protocol == "TCP"])
        fix = (
            f"Aim the probes at a port that it opens: {opened}." if opened else "Turn its listener on, or remove them."
        )
        return _Mismatch(
            False, probe.container, f"{probe.number}, which no program of the pod opens", fix, probe.number
        )
    listener = meant[0]
    by = f" with {_setting_of(listener)}" if listener.known and listener.known.settings else ""
    # A declared port of another purpose may well answer probes too.
    elsewhere = any(name and purpose_of(name) != "health" for name in names)
    return _Mismatch(
        is_router or (listener.purpose == "health" and listener.exact and not elsewhere),
        probe.container,
        f"{probe.number}, but the process listens on {listener.port} by {listener.source}",
        f"Aim the probes at {listener.port}, or move the listener to {probe.number}{by}.",
        probe.number,
        (Rewrite(probe.handler, "port", str(probe.handler["port"]), listener.socket.port),),
        _retelling(pod, listener, probe.number),
    )


def _unreachable(probe: Probe, serving: list[Listener]) -> _Mismatch | None:
    target = probe.socket._replace(address=NODE_ADDRESS) if probe.address in (ANY_V4, ANY_V6) else probe.socket
    # A support tool hides 127.0.0.1 like any other address.
    if is_redacted(str(probe.handler.get("host"))) or any(_reaches(target, listener) for listener in serving):
        return None
    socket = serving[0].socket
    host = "the pod's address" if target.address == NODE_ADDRESS else target.address
    fix = f"Give the probes `host: {socket.address}`" if socket.is_loopback else "Remove `host` from the probes"
    changes = (Rewrite(probe.handler, "host", "", socket.address if socket.is_loopback else ""),)
    cause = f"{host}, but by {serving[0].source} the process listens only on {socket}"
    return _Mismatch(True, probe.container, cause, f"{fix}, or listen on every address.", probe.number, changes)


def _reaches(target: Socket, listener: Listener) -> bool:
    socket = listener.socket
    return socket.address in (ANY_V4, ANY_V6) or socket.is_loopback == target.is_loopback


def _settings(pod: PodPorts) -> Iterator[_Mismatch]:
    for mention in pod.mentions:
        written = mention.text.written if mention.text else "$"
        if mention.container == pod.router_name and "$" not in written:
            stops = mention.port == 0 and serves_metrics(pod.settings[mention.container])
            if mention.port is None or stops:
                cause = f"{mention.source} is {show(written)}, which gives the router no port to listen on"
                yield _Mismatch(True, mention.container, cause, "Give it a number from 1 to 65535.")
        elif mention.evidence == "overridden" and mention.port:
            flags = (other for other in pod.listeners if other[:2] == mention[:2] and other.port != mention.port)
            if flag := next(flags, None):
                cause = f"{mention.source} says {mention.port}, but {flag.source} says {flag.port}"
                changes, own = _retelling(pod, mention, flag.port), _retelling(pod, flag, mention.port)
                yield _Mismatch(
                    False, mention.container, cause, "Give both the same number.", mention.port, changes, own
                )
    scraped = pod.scraped_port
    metrics = [listener for listener in pod.listeners if listener.purpose in ("metrics", "stats") and listener.bound]
    opened = {listener.port for listener in pod.listeners if listener.bound} | {port.number for port in pod.declared}
    if scraped and metrics and scraped not in opened:
        cause = f"annotation {SCRAPE_PORT} says {scraped}, but {metrics[0].source} says {metrics[0].port}"
        changes = (Rewrite(pod.annotations, SCRAPE_PORT, scraped, metrics[0].socket.port),)
        yield _Mismatch(False, "", cause, f"Set the annotation to {metrics[0].port}.", scraped, changes)


def _references(pod: PodPorts) -> Iterator[_Mismatch]:
    texts = {(one.container, one.source): one.text for one in pod.mentions if one.evidence in ("certain", "likely")}
    for (container, source), text in texts.items():
        settings = pod.settings[container]
        for written, variable in settings.unexpanded(text) if text else ():
            cause = f"{source} holds {written}, which Kubernetes passes on as it is, and no shell expands"
            fix = f"Write $({variable}){'' if variable in settings.env else f', and set {variable} in env'}."
            changes = (Rewrite(text.holder, text.key, written, f"$({variable})", text.start),) if text else ()
            # An image's entry script may expand a variable's value for itself.
            yield _Mismatch(
                source.startswith("flag"), container, cause, fix, None, changes * (variable in settings.env)
            )
