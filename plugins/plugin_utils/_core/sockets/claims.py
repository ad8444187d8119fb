"""Finds the sockets that a manifest's pods take on their node, whether the pod spec declares them or not."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..model.marks import is_marked
from ..model.objects import Obj, entries, mapping, pod_template
from ..model.programs import Surroundings
from ..model.release import Release, parse_release
from ..model.router import DEFAULTS, HAND_OFF, VARIABLES
from ..model.sockets import ANY_V4, ANY_V6, BY_DEFAULT, LOOPBACK, Claim, Socket, port_number
from .container_settings import label_for
from .listeners import SERVED, Listener
from .pod_ports import SCRAPE_PORT, DeclaredPort, PodPorts, lasting_containers
from .router_sockets import router_container

_ROUTER_PORTS = tuple(DEFAULTS)


def is_router(manifest: Obj) -> bool:
    return router_container(lasting_containers(mapping(pod_template(manifest), "spec"))) is not None


def claims_of(
    manifest: Obj, release: Release | str | None = None, surroundings: Surroundings | None = None
) -> tuple[Claim, ...]:
    """Returns the sockets that a manifest's pods take on their node."""
    claims = claims_in(
        PodPorts(manifest, parse_release(release) if isinstance(release, str) else release, surroundings)
    )
    return claims + _kept_hand_off(manifest, claims) if is_marked(manifest) and not release else claims


def _kept_hand_off(manifest: Obj, claims: Iterable[Claim]) -> tuple[Claim, ...]:
    """Returns the SNI ports that a shard of an unknown release keeps, whatever its image's tag says."""
    pod, known = mapping(pod_template(manifest), "spec"), {claim.name for claim in claims}
    router = router_container(lasting_containers(pod)) if pod.get("hostNetwork") is True else None
    env = {entry.get("name"): port_number(str(entry.get("value"))) for entry in entries(router, "env")}
    return tuple(
        Claim(name, Socket(port, "TCP", LOOPBACK), "inferred", f"env {VARIABLES[name]}")
        for name in HAND_OFF
        if name not in known and (port := env.get(VARIABLES[name]))
    )


def claims_in(pod: PodPorts) -> tuple[Claim, ...]:
    """Returns the pod's host ports: all its sockets in the host's network, and else those that it forwards."""
    if not pod.host_network:
        return tuple(_published(pod, port, port.host_port) for port in pod.declared if port.host_port)
    return sockets_in(pod)


def sockets_in(pod: PodPorts) -> tuple[Claim, ...]:
    """Returns the sockets that the pod opens in its network, whether that is the host's or its own."""
    claims = list(_declared_and_opened(pod))
    hints = [
        (probe.socket, "health", probe.kind, probe.container)
        for probe in pod.probes
        if not pod.leaves_unanswered(probe)
    ]
    hints.append((Socket(pod.scraped_port or 0), "metrics", f"annotation {SCRAPE_PORT}", ""))
    hints += [(socket, "upstream", "flag --upstream", proxy) for socket, proxy in pod.upstreams]
    for socket, name, source, container in hints:
        # A router's sockets are all known, so a probe that aims elsewhere is a mismatch and no claim.
        is_routers = pod.router and container in ("", pod.router_name)
        if socket.port and not is_routers and all(claim.socket[:2] != socket[:2] for claim in claims):
            claims.append(Claim(name, socket, "inferred", _place(source, container), container=container))
    # A finding about a whole workload names its first port, which had better be a sure one.
    return _named_apart(sorted(_confirmed(claims, pod), key=lambda claim: bool(claim.doubt)), pod)


def _confirmed(claims: Iterable[Claim], pod: PodPorts) -> Iterator[Claim]:
    """Yields the claims, without the doubt about any port that the pod declares or probes."""
    probed = {probe.socket[:2] for probe in pod.probes}
    for claim in claims:
        is_shown = claim.doubt and (claim.declared or claim.socket[:2] in probed)
        yield claim._replace(doubt="") if is_shown else claim


def with_binds(claims: Iterable[Claim], sockets: Iterable[Socket], source: str) -> tuple[Claim, ...]:
    """Adds sockets that the user knows of. One that is claimed already stays one claim, at the wider address."""
    found = list(claims)
    for socket in sockets:
        same = [position for position, claim in enumerate(found) if claim.socket.clashes(socket)]
        if not same:
            found.append(Claim("", socket, "written", source))
        elif len(same) == 1:
            claim = found[same[0]]
            origin = "written" if claim.origin == "inferred" else claim.origin
            found[same[0]] = claim._replace(socket=_wider(claim.socket, socket), origin=origin, bound=True, doubt="")
    return tuple(found)


def is_vouched_for(claim: Claim) -> bool:
    """Tells whether the inventory says that this undeclared port is open."""
    return claim.origin == "written" and not claim.declared


def label_of(claim: Claim) -> str:
    """Names a claim for a message: its socket, and its name if it has one."""
    return f"{claim.socket} ({claim.name})" if claim.name else str(claim.socket)


def _wider(one: Socket, other: Socket) -> Socket:
    return max(one, other, key=lambda socket: (socket.address == ANY_V6, socket.address == ANY_V4))


def _place(source: str, container: str) -> str:
    return f"{source} {'in' if source.startswith(BY_DEFAULT) else 'of'} container {container}" if container else source


def _published(pod: PodPorts, port: DeclaredPort, host_port: int) -> Claim:
    socket = Socket(host_port, port.protocol, port.host_ip)
    name, bound = port.name, True
    by_purpose = port.container == pod.router_name or not name
    if by_purpose and (opener := next(filter(port.is_opened_by, pod.listeners), None)):
        name, bound = opener.purpose, opener.bound
    return Claim(name, socket, "declared", _place("hostPort", port.container), socket, bound, port.container)


def _declared_and_opened(pod: PodPorts) -> Iterator[Claim]:
    listeners = _one_for_each_socket(pod)
    taken: set[tuple[int, str]] = set()
    for port in pod.declared:
        declared = Socket(port.number, port.protocol, port.host_ip)
        position = _opener(port, listeners, taken, pod)
        if position is None:
            source = _place("containerPort", port.container)
            yield Claim(port.name, declared, "declared", source, declared, container=port.container)
            continue
        taken.add((position, port.protocol))
        listener = listeners[position]
        name = listener.purpose if listener.container == pod.router_name else port.name or listener.purpose
        yield _claim_of(
            listener, pod, name, Socket(port.number, port.protocol, listener.address or port.host_ip), declared
        )
    paired = {position for position, _ in taken}
    for position, listener in enumerate(listeners):
        if position not in paired:
            yield _claim_of(listener, pod, listener.purpose, listener.socket, None)


def _claim_of(listener: Listener, pod: PodPorts, name: str, socket: Socket, declared: Socket | None) -> Claim:
    known, program = listener.known, pod.programs.get(listener.container)
    return Claim(
        name,
        socket,
        "declared" if declared else "inferred",
        _place(listener.source, listener.container),
        declared,
        bound=listener.bound,
        container=listener.container,
        doubt=listener.doubt,
        setting=label_for(known.settings[0]) if known and known.settings else "",
        fixed=bool(known and known.fixed),
        shared=program.name if program and known and known.shared else "",
        dual_stack=listener.dual_stack,
    )


def _opener(port: DeclaredPort, listeners: list[Listener], taken: set[tuple[int, str]], pod: PodPorts) -> int | None:
    """Finds the listener behind a declared port. It may be a sidecar's, as with a CSI driver's health port."""
    declarers = {other.container for other in pod.declared if other.number == port.number}
    candidates = [
        (listener.container != port.container, listener.socket.is_loopback, position)
        for position, listener in enumerate(listeners)
        if port.is_opened_by(listener)
        and (position, port.protocol) not in taken
        and (listener.container == port.container or listener.container not in declarers)
        # The scheduler's wildcard stands for the addresses of IPv6 too.
        and (port.host_ip == ANY_V4 or listener.socket.clashes(listener.socket._replace(address=port.host_ip)))
    ]
    return min(candidates)[2] if candidates else None


def _one_for_each_socket(pod: PodPorts) -> list[Listener]:
    kept: list[Listener] = []
    by_port: dict[int | None, list[int]] = {}
    for listener in pod.listeners:
        on_port = by_port.setdefault(listener.port, [])
        twin = next((at for at in on_port if _same_socket(kept[at], listener, pod)), None) if on_port else None
        if twin is None:
            on_port.append(len(kept))
            kept.append(listener)
        elif listener.evidence == "certain" and listener.address and kept[twin].address:
            kept[twin] = kept[twin]._replace(address=_wider(kept[twin].socket, listener.socket).address)
    return kept


def _same_socket(first: Listener, later: Listener, pod: PodPorts) -> bool:
    if not first.socket.clashes(later.socket):
        return False
    if later.evidence != "certain":
        return True
    if first.container != later.container:
        return False
    if first.known and later.known:
        return first.purpose == later.purpose
    # Each listen address is a server of its own, while two bare port flags may name one.
    servers = first.address and later.address and {first.purpose, later.purpose} <= {*SERVED.values()}
    return first.purpose == later.purpose or not (servers or first.container == pod.router_name)


def _named_apart(claims: list[Claim], pod: PodPorts) -> tuple[Claim, ...]:
    """Makes the claims' names unique, since a name picks the port to move: a second `metrics` becomes `metrics-2`."""
    if pod.router:
        # The router's real sockets keep their names, ahead of a declared port that nothing opens.
        def rank(claim: Claim) -> int:
            real = claim.container == pod.router_name and not claim.source.startswith("containerPort")
            return _ROUTER_PORTS.index(claim.name) if real and claim.name in _ROUTER_PORTS else len(_ROUTER_PORTS)

        claims.sort(key=rank)
    uses: dict[str, int] = {}
    for position, claim in enumerate(claims):
        uses[claim.name] = uses.get(claim.name, 0) + 1
        if claim.name and uses[claim.name] > 1:
            claims[position] = claim._replace(name=f"{claim.name}-{uses[claim.name]}")
    return tuple(claims)
