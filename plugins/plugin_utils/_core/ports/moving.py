"""Gives a port of someone else's workload another number, in every place that states it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..model.labels import equalities, label_text, matches
from ..model.objects import Obj, clone, describe, entries, mapping, namespace_of, pod_template
from ..model.sockets import LOOPBACK, Claim
from ..reading.values import Unusable
from .claims import claims_in, sockets_in
from .container_settings import Text
from .listeners import Listener, port_number, purpose_of
from .pod_ports import PROBES, SCRAPE_PORT, PodPorts, own_handlers


def port_named(manifest: Obj, name: str) -> Claim | None:
    """A host port of that name, or else one in the pod's own network."""
    pod = PodPorts(manifest)
    return _named(claims_in(pod), name) or _named(sockets_in(pod), name)


def _named(claims: Sequence[Claim], name: str) -> Claim | None:
    by_name = (claim for claim in claims if claim.name == name)
    by_purpose = (claim for claim in claims if claim.name and purpose_of(claim.name) == purpose_of(name))
    return next(by_name, None) or next(by_purpose, None)


def move_port(objects: Sequence[Obj], position: int, name: str, number: int) -> list[Obj]:
    moved = list(objects)
    workload = moved[position] = clone(objects[position])
    pod = PodPorts(workload)
    claims = sockets_in(pod)
    forwarded = None if pod.host_network else _named(claims_in(pod), name)
    claim = forwarded or _named(claims, name)
    if claim is None:
        known = ", ".join(other.name for other in claims if other.name)
        fix = f"Name one of: {known}." if known else "Name the port in the pod spec with an edit."
        raise Unusable(f'{describe(workload)} has no port named "{name}"', fix)
    old = claim.socket.port
    if old == number:
        return moved
    if forwarded:
        # The node forwards the host port, so the process keeps its own.
        for port in pod.declared:
            if (port.host_port, port.protocol, port.host_ip) == claim.socket:
                port.entry["hostPort"] = number
        return moved
    protocols = _move_in_pod(workload, pod, claims, claim, number)
    if claim.socket.is_loopback and any(other.socket.port == old and not other.socket.is_loopback for other in claims):
        return moved  # Services and scrapers reach the proxy in front of it, which stays
    if "TCP" in protocols:
        for holder in (pod.annotations, mapping(workload, "metadata", "annotations")):
            _renumber(holder, SCRAPE_PORT, old, number)
    for index, obj in enumerate(objects):
        if _is_service_of(obj, workload):
            moved[index] = _retargeted(obj, old, number, protocols)
    return moved


def _move_in_pod(workload: Obj, pod: PodPorts, claims: Sequence[Claim], claim: Claim, number: int) -> set[str]:
    """Returns the protocols that moved: one flag may open a number for both TCP and UDP."""
    old = claim.socket.port
    # Other sockets on the same number, such as an exporter's on loopback behind a proxy on the node's address.
    staying = [other for other in claims if other.socket[:2] == claim.socket[:2] and other != claim]
    carriers = [mention for mention in pod.mentions if _carries(mention, claim, staying)]
    # A doubtful setting that happens to hold the number is the carrier only where there is no other.
    carriers = [carrier for carrier in carriers if carrier.evidence != "possible"] or [
        carrier for carrier in carriers if carrier.container == claim.container
    ]
    carried = [
        text for carrier in carriers if carrier.text for text in pod.settings[carrier.container].origins(carrier.text)
    ]
    if not carried:
        raise Unusable(
            f'no flag or variable of {describe(workload)} hands port "{claim.name}" ({old}, from {claim.source})'
            f" to the process, which would stay on {old}",
            f"Keep {old}, or add the program's own flag or variable for this port with an edit.",
        )
    protocols = {claim.socket.protocol}
    if any(carrier.protocol is None for carrier in carriers):
        protocols |= {port.protocol for port in pod.declared if port.number == old}
    for port in pod.declared:
        others = any(other.declared and other.container == port.container for other in staying)
        if port.number == old and port.protocol in protocols and claim.declared and not others:
            for key in ("containerPort", "hostPort"):
                _renumber(port.entry, key, old, number)
    _rewrite(carried, rf"(?<![\w.]){old}(?![\w.:\]])", number)
    if "TCP" in protocols:
        _follow_clients(pod, claim, staying, number)
    return protocols


def _carries(mention: Listener, claim: Claim, staying: list[Claim]) -> bool:
    if mention.port != claim.socket.port or mention.protocol not in (None, claim.socket.protocol):
        return False
    if any(other.container == mention.container != claim.container for other in staying):
        return False
    if any(other.container == mention.container for other in staying):
        return claim.source.startswith(f"{mention.source} ") and mention.address in (None, claim.socket.address)
    return True


def _follow_clients(pod: PodPorts, claim: Claim, staying: list[Claim], number: int) -> None:
    """Probes, hooks and sidecars that connect to the port."""
    old = claim.socket.port
    on_loopback = claim.socket._replace(address=LOOPBACK)
    owns_loopback = not any(other.socket.clashes(on_loopback) for other in staying)
    for container in pod.containers:
        actions = [mapping(container, kind) for kind in PROBES]
        actions += [mapping(container, "lifecycle", hook) for hook in ("postStart", "preStop")]
        for handler in (handler for action in actions for handler in own_handlers(action)):
            if not staying or (owns_loopback if handler.get("host") else not claim.socket.is_loopback):
                _renumber(handler, "port", old, number)
        if owns_loopback:
            local = rf"(?:(?<=localhost:)|(?<=127\.0\.0\.1:)|(?<=\[::1\]:)){old}(?!\d)"
            _rewrite(list(_texts(container, actions)), local, number)


def _texts(container: Obj, actions: list[Obj]) -> Iterator[Text]:
    commands = [container.get("command"), container.get("args")]
    for words in commands + [mapping(action, "exec").get("command") for action in actions]:
        if isinstance(words, list):
            yield from (Text(words, position) for position, word in enumerate(words) if isinstance(word, str))
    yield from (Text(entry, "value") for entry in entries(container, "env") if isinstance(entry.get("value"), str))


def _rewrite(texts: list[Text], pattern: str, number: int) -> None:
    places = {
        (id(text.holder), text.key, text.start + found.start()): (text, len(found[0]))
        for text in texts
        for found in re.finditer(pattern, text.written)
    }
    # From the right, so that a longer number does not shift the places that are yet to come.
    for (_, key, start), (text, length) in sorted(places.items(), key=lambda place: -place[0][2]):
        value = text.holder[key]
        text.holder[key] = f"{value[:start]}{number}{value[start + length :]}" if isinstance(value, str) else number


def _renumber(holder: Obj, key: str, old: int, number: int) -> None:
    if port_number(holder.get(key)) == old:
        holder[key] = str(number) if isinstance(holder[key], str) else number


def _is_service_of(obj: Obj, workload: Obj) -> bool:
    selector = equalities(mapping(obj, "spec", "selector"))
    if obj.get("kind") != "Service" or not selector or namespace_of(obj) != namespace_of(workload):
        return False
    labels = mapping(pod_template(workload), "metadata", "labels")
    return matches(selector, {key: label_text(value) for key, value in labels.items()})


def _retargeted(original: Obj, old: int, number: int, protocols: set[str]) -> Obj:
    service: Obj = clone(original)
    for port in entries(service, "spec", "ports"):
        if (
            port_number(port.get("targetPort") or port.get("port")) == old
            and (port.get("protocol") or "TCP") in protocols
        ):
            port["targetPort"] = number
    if "TCP" in protocols:
        _renumber(mapping(service, "metadata", "annotations"), SCRAPE_PORT, old, number)
    return service
