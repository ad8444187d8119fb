"""Updates what certainly connects to a port when the port gets a new number."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from ..model.labels import Selector, equalities, from_object, matches, text_labels
from ..model.objects import PROBES, Obj, clone, containers_of, entries, makes_pods, mapping, namespace_of, pod_template
from ..model.sockets import LOOPBACK, NODE_ADDRESS, port_number
from ..sockets.container_settings import Text
from ..sockets.pod_ports import SCRAPE_PORT, PodPorts, container_name, own_handlers
from .port_places import PortPlaces, rewrite

_LOOPBACK = r"localhost|127\.0\.0\.1|\[::1\]"


def renumber_field(holder: Obj, key: str, old: int, number: int) -> None:
    """Sets a field to the new number if it holds the old one, keeping its type."""
    if port_number(holder.get(key)) == old:
        holder[key] = str(number) if isinstance(holder[key], str) else number


def follow_in_pod(places: PortPlaces, number: int) -> None:
    """Points the pod's probes, hooks and sidecars at the port's new number, in place."""
    pod, socket, staying = places.pod, places.claim.socket, places.staying
    old = socket.port
    owns_loopback = not any(other.socket.clashes(socket._replace(address=LOOPBACK)) for other in staying)
    for container in pod.containers:
        actions = [mapping(container, kind) for kind in PROBES]
        actions += [mapping(container, "lifecycle", hook) for hook in ("postStart", "preStop")]
        for handler in (handler for action in actions for handler in own_handlers(action)):
            if not staying or (owns_loopback if handler.get("host") else not socket.is_loopback):
                renumber_field(handler, "port", old, number)
        commands = [mapping(action, "exec").get("command") for action in actions]
        if owns_loopback:
            texts = [*_words(container.get("command"), container.get("args"), *commands), *_env(container)]
            rewrite(texts, rf"(?:{_LOOPBACK}):({old})(?!\d)", number)
        if not staying:
            _follow_commands(list(_words(*commands)), _own_hosts(pod, container), old, number)


def _own_hosts(pod: PodPorts, container: Obj) -> str:
    """Returns a pattern for the ways in which a command names the pod's own host."""
    env = pod.settings[container_name(container)].env
    names = {"POD_IP", "HOST_IP", "NODE_IP"} - env.keys()
    names |= {name for name, variable in env.items() if variable.value == NODE_ADDRESS}
    own = "|".join(re.escape(name) for name in sorted(names) if pod.host_network or "POD" in name.upper())
    variables = rf"|\[?\$[({{]?(?:{own})[)}}]?\]?" if own else ""
    return rf"(?:{_LOOPBACK}|0\.0\.0\.0|\[::\]|::1{variables})"


def _follow_commands(words: list[Text], host: str, old: int, number: int) -> None:
    """Rewrites the port where a command uses it on the pod's own host.

    As in `-addr=:9500`, `curl $POD_IP:9500`, `nc -z 127.0.0.1 9500` and `/dev/tcp/localhost/9500`.
    """
    rewrite(words, rf"""(?:(?<![\w.-]){host}["']?(?::|/| +)|(?:^|[\s=]|//)["']?:)({old})(?![\w.])""", number)
    for word, following in pairwise(words):
        if re.fullmatch(host, word.written):
            rewrite([following], rf"^{old}$", number)


def _words(*commands: Any) -> Iterator[Text]:
    for words in commands:
        if isinstance(words, list):
            yield from (Text(words, position) for position, word in enumerate(words) if isinstance(word, str))


def _env(container: Obj) -> Iterator[Text]:
    return (Text(entry, "value") for entry in entries(container, "env") if isinstance(entry.get("value"), str))


def followed(objects: Sequence[Obj], workload: Obj, old: int, number: int, protocols: set[str]) -> list[Obj]:
    """Returns the objects with the workload's Services, NetworkPolicies and monitors pointed at the new number."""
    result = list(objects)
    declared = (port for container in containers_of(pod_template(workload)) for port in entries(container, "ports"))
    targets = [number, *(port["name"] for port in declared if port.get("name") and port.get("containerPort") == number)]
    for position, original in enumerate(objects):
        if not is_about(original, workload, objects):
            continue
        obj = result[position] = clone(original)
        for port in entries(obj, "spec", "ports"):
            if port_number(port.get("targetPort") or port.get("port")) == old and _protocol(port) in protocols:
                port["targetPort"] = number
            # Nothing forwards a headless Service's port: it only tells clients the pod's own.
            if (
                mapping(obj, "spec").get("clusterIP") == "None"
                and port.get("targetPort") in targets
                and _protocol(port) in protocols
            ):
                renumber_field(port, "port", old, number)
        for port in (port for rule in entries(obj, "spec", "ingress") for port in entries(rule, "ports")):
            if _protocol(port) in protocols and not port.get("endPort"):
                renumber_field(port, "port", old, number)
        if "TCP" in protocols:
            renumber_field(mapping(obj, "metadata", "annotations"), SCRAPE_PORT, old, number)
            for endpoint in entries(obj, "spec", "podMetricsEndpoints") + entries(obj, "spec", "endpoints"):
                for key in ("targetPort", "portNumber"):
                    renumber_field(endpoint, key, old, number)
    return result


def _protocol(port: Obj) -> str:
    return str(port.get("protocol") or "TCP")


def is_about(obj: Obj, workload: Obj, objects: Sequence[Obj]) -> bool:
    """Tells whether it is a Service of the workload, or a policy or monitor that selects this workload and no other."""
    kind = obj.get("kind")
    if kind == "Service":
        return _selects(obj, equalities(mapping(obj, "spec", "selector")), pod_template(workload), workload)
    if kind not in ("NetworkPolicy", "PodMonitor", "ServiceMonitor"):
        return False
    selector = from_object(mapping(obj, "spec", "podSelector" if kind == "NetworkPolicy" else "selector"))
    if kind == "ServiceMonitor":
        services = [one for one in objects if one.get("kind") == "Service" and _selects(obj, selector, one, one)]
        return bool(services) and all(is_about(service, workload, objects) for service in services)
    workloads = (one for one in objects if makes_pods(one))
    return [one for one in workloads if _selects(obj, selector, pod_template(one), one)] == [workload]


def _selects(obj: Obj, selector: Selector, labelled: Obj, owner: Obj) -> bool:
    labels = text_labels(mapping(labelled, "metadata", "labels"))
    return bool(selector) and namespace_of(obj) == namespace_of(owner) and matches(selector, labels)
