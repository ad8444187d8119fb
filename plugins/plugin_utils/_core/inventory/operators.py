"""Reads `berth_operators`: workloads that berth generates, and those that come as someone else's YAML."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..edits.edit import Edit, read_edits
from ..model import labels
from ..model.findings import Finding, Refusal
from ..model.labels import Selector
from ..model.objects import Obj, clone
from ..model.sockets import Socket
from ..model.source import FieldPath, Source
from ..model.wording import show
from ..ports.slots import LOOPBACK_POOL, OPERATOR_POOL, Slot
from ..reading import limits, values
from ..reading.brought_files import Document, read_manifests, with_generated_names
from ..reading.fields import Fields
from ..reading.files import Files
from ..reading.helm import Chart
from ..reading.manifests import objects_in
from ..reading.values import Unusable
from .charts import read_chart
from .pod_keys import CONTAINER, POD, key_edits, with_aliases

_POD_KEYS = {
    "command": (*CONTAINER, "command"),
    "args": (*CONTAINER, "args"),
    "resources": (*CONTAINER, "resources"),
    "volume_mounts": (*CONTAINER, "volumeMounts"),
    "security_context": (*CONTAINER, "securityContext"),
    "run_as_user": (*CONTAINER, "securityContext", "runAsUser"),
    "privileged": (*CONTAINER, "securityContext", "privileged"),
    "image_pull_policy": (*CONTAINER, "imagePullPolicy"),
    "volumes": (*POD, "volumes"),
    "pod_security_context": (*POD, "securityContext"),
    "tolerations": (*POD, "tolerations"),
    "affinity": (*POD, "affinity"),
    "priority_class": (*POD, "priorityClassName"),
    "host_pid": (*POD, "hostPID"),
    "host_ipc": (*POD, "hostIPC"),
    "annotations": ("spec", "template", "metadata", "annotations"),
}
COMMON_KEYS = ("name", "namespace", "ports", "binds", "edits", "must_cover", "registered_as", "scc")
BROUGHT_KEYS = ("manifests", "chart", "values", "managed")
GENERATED_KEYS = (
    *("kind", "image", "replicas", "selector", "host_network", "serviceaccount", "labels", "env", "rules"),
    *("cluster_rules", "service_monitor", *_POD_KEYS),
)
OPERATOR_PORT_KEYS = ("port", "protocol", "address", "host_port", "path", "ready_path", "scheme")
OPERATOR_ALIASES = {
    **{re.sub(r"_(.)", lambda found: found[1].upper(), key): key for key in GENERATED_KEYS if "_" in key},
    **dict.fromkeys(("node_selector", "nodeSelector"), "selector"),
    **dict.fromkeys(("service_account", "serviceAccountName"), "serviceaccount"),
    **dict.fromkeys(("priority_class_name", "priorityClassName"), "priority_class"),
    **dict.fromkeys(("rbac", "rbac_rules"), "rules"),
    **{"mounts": "volume_mounts", "user": "run_as_user", "hostPID": "host_pid", "hostIPC": "host_ipc"},
}


class Port(NamedTuple):
    """One entry of an operator's `ports`."""

    slot: Slot
    workload: str  # of a brought entry: the one that it belongs to, if it says
    path: str
    ready_path: str
    scheme: str
    stated: frozenset[str]  # which of protocol and address it gives


class Bind(NamedTuple):
    """One entry of `binds`: a socket that the user says a workload opens."""

    socket: Socket
    workload: str
    where: str


class Generated(NamedTuple):
    """The keys of an operator whose workload berth generates."""

    kind: str
    image: str
    replicas: int
    selector: Selector
    host_network: bool
    account: str
    labels: dict[str, str]
    rules: list[Obj]
    cluster_rules: list[Obj]
    service_monitor: bool


class BroughtObject(NamedTuple):
    """One object of someone else's manifests, with where it is written."""

    place: str  # its file and line, for messages
    obj: Obj
    source: Source | None

    def place_of(self, path: FieldPath) -> str:
        """Returns the file and line of one of its fields, for a message."""
        if not self.source:
            return self.place
        location = self.source.locate(self.obj, path)
        return location.packed or f"{location.file}, line {location.line}"


class Operator(NamedTuple):
    """One entry of `berth_operators`."""

    where: str
    name: str
    namespace: str  # empty for a brought entry that leaves it to its manifests
    generated: Generated | None
    brought: list[BroughtObject]
    ports: list[Port]
    binds: list[Bind]
    must_cover: tuple[str, ...]
    registered_as: tuple[str, ...]
    scc: str
    edits: tuple[Edit, ...]
    keys: frozenset[str]  # the places of the keys that stand for edits
    placeable: bool
    chart: Chart | None = None  # rendered once the cluster's version is known
    managed: bool = True

    def __repr__(self) -> str:
        return f"Operator({self.name})"


def read_operators(variables: Fields, files: Files) -> tuple[Operator, ...]:
    operators: dict[str, Operator] = {}
    for given in variables.children("berth_operators", limits.WORKLOADS):
        entry = with_aliases(given, OPERATOR_ALIASES)
        operator = _operator(entry, files)
        twin = operators.setdefault(entry.where if "name" in entry.faulty else operator.name, operator)
        if twin is not operator:
            entry.report("name", f"{twin.where} is also named {operator.name}", "Give each entry a name of its own.")
    return tuple(operators.values())


def unmanaged_operator(where: str, name: str, source: list[BroughtObject] | Chart, keys: Fields) -> Operator:
    """Returns an entry with `managed: false`.

    `keys` may hold `namespace`, `binds`, `must_cover` and `registered_as`.
    """
    return Operator(
        where=where,
        name=name,
        namespace=source.namespace if isinstance(source, Chart) else keys.get("namespace", values.dns_label, ""),
        generated=None,
        brought=[] if isinstance(source, Chart) else source,
        ports=[],
        binds=_binds(keys),
        must_cover=_must_cover(keys),
        registered_as=tuple(keys.each("registered_as", values.text)),
        scc="",
        edits=(),
        keys=frozenset(),
        placeable=True,
        chart=source if isinstance(source, Chart) else None,
        managed=False,
    )


def _operator(entry: Fields, files: Files) -> Operator:
    entry.reject_unknown((*COMMON_KEYS, *GENERATED_KEYS, *BROUGHT_KEYS))
    is_brought = entry.has("manifests") or entry.has("chart")
    name = entry.require("name", values.dns_label if is_brought else values.service_name, "unnamed", "my-operator")
    for key in filter(entry.has, GENERATED_KEYS if is_brought else ()):
        entry.report(key, "it is for a generated workload, but this entry brings manifests", "Change them with edits.")
    generated = None if is_brought else _generated(entry, name)
    keys = [] if is_brought else key_edits(entry, _POD_KEYS)
    namespace = entry.get("namespace", values.dns_label, "" if is_brought else name)
    managed = _is_managed(entry, is_brought)
    if entry.has("chart"):
        namespace = namespace or "default"
        if entry.has("manifests"):
            entry.report("manifests", "this entry has a chart too", "Give the manifests an entry of their own.")
    elif entry.has("values"):
        entry.report("values", "only a chart takes values", "Remove it, or name the chart with `chart`.")
    operator = Operator(
        where=entry.where,
        name=name,
        namespace=namespace,
        generated=generated,
        brought=_brought(entry, files, managed) if entry.has("manifests") else [],
        ports=_ports(entry, generated),
        binds=_binds(entry),
        must_cover=_must_cover(entry),
        registered_as=tuple(entry.each("registered_as", values.text)),
        scc=entry.get("scc", values.dns_name, ""),
        edits=(*keys, *read_edits(entry, "edits")),
        keys=frozenset(edit.where for edit in keys),
        placeable=not entry.faulty & {"name", "namespace", "selector", "kind"},
        chart=read_chart(entry, files, name, namespace) if entry.has("chart") else None,
        managed=managed,
    )
    return operator if managed else operator._replace(ports=[], edits=(), scc="")


def _binds(entry: Fields) -> list[Bind]:
    binds = entry.each("binds", _bind, values.comma_items)
    return [Bind(*bind, entry.place(f"binds[{position}]")) for position, bind in enumerate(binds)]


def _must_cover(entry: Fields) -> tuple[str, ...]:
    return tuple(entry.each("must_cover", lambda value: labels.as_text(values.selector(value))))


def _is_managed(entry: Fields, is_brought: bool) -> bool:
    if entry.get("managed", values.flag, True):
        return True
    if not is_brought:
        cause = "berth generates this workload, so nobody else has a source to deploy it from"
        entry.report("managed", cause, "Remove it, or name the source with `manifests` or `chart`.")
    for key in filter(entry.has, ("ports", "edits", "scc") if is_brought else ()):
        cause = "with `managed: false` it would change what berth checks, and not what is deployed"
        entry.report(key, cause, "Remove it, and make the change in the chart's values or in the manifests.")
    return not is_brought


def _generated(entry: Fields, name: str) -> Generated:
    kind = entry.get("kind", values.one_of("Deployment", "DaemonSet"), "Deployment")
    if kind == "DaemonSet" and entry.has("replicas"):
        entry.report("replicas", "a DaemonSet has one pod on each node, so this has no effect", "Remove it.", "warning")
    return Generated(
        kind=kind,
        image=entry.require("image", values.image, "unusable", "registry.example.com/name:1"),
        replicas=entry.get("replicas", values.count, 1),
        selector=entry.get("selector", values.selector, ()),
        host_network=entry.get("host_network", values.flag, False),
        account=entry.get("serviceaccount", values.dns_name, name),
        labels=entry.get("labels", values.label_map, {}),
        rules=entry.each("rules", _rule),
        cluster_rules=entry.each("cluster_rules", _rule),
        service_monitor=entry.get("service_monitor", values.flag, False),
    )


def _rule(value: Any) -> Obj:
    rule = values.dictionary(value)
    known = {"apiGroups", "resources", "verbs", "resourceNames", "nonResourceURLs"}
    if not rule.keys() <= known or "verbs" not in rule or not rule.keys() & {"resources", "nonResourceURLs"}:
        fix = 'Write it like {apiGroups: [""], resources: [pods], verbs: [get, list]}.'
        raise Unusable(f"{show(value)} is not an RBAC rule", fix)
    core: Obj = {"apiGroups": [""]} if "resources" in rule else {}
    return core | {key: [values.text(word) for word in values.items(item)] or [""] for key, item in rule.items()}


def _bind(value: Any) -> tuple[Socket, str]:
    if not isinstance(value, dict):
        return values.socket(value), ""
    if not value.keys() <= {"port", "protocol", "address", "workload"}:
        raise Unusable(f"{show(value)} is not a socket", "Write {port, protocol, address, workload}, or 7946/udp.")
    socket = values.socket(value.get("port"))
    protocol, address = value.get("protocol", socket.protocol), value.get("address", socket.address)
    return Socket(socket.port, values.protocol(protocol), values.address(address)), values.word(value.get("workload"))


def _ports(entry: Fields, generated: Generated | None) -> list[Port]:
    ports = []
    for key, value in entry.get("ports", _port_map, {}).items():
        workload, _, name = key.rpartition("/")
        short = not isinstance(value, dict)
        port = Fields({"port": value} if short else value, entry.place(f"ports.{key}"), entry.findings)
        port.reject_unknown(OPERATOR_PORT_KEYS)
        port.parse("", name, values.port_name if generated else values.word, name)
        unset = Socket(0)
        socket = port.parse("" if short else "port", port.given.get("port"), _wanted_socket, unset)
        socket = Socket(
            socket.port,
            port.get("protocol", values.protocol, socket.protocol),
            port.get("address", values.address, socket.address),
        )
        slot = Slot(
            name,
            socket.port or None,
            "written" if socket.port else "assigned",
            port.where,
            f"{key}: {{}}" if short and socket[1:] == unset[1:] else "",
            LOOPBACK_POOL if socket.is_loopback else OPERATOR_POOL,
            socket.protocol,
            socket.address,
            on_host=not generated or generated.host_network or port.get("host_port", values.flag, False),
        )
        path = port.get("path", values.text, "/metrics" if name == "metrics" else "/healthz")
        scheme = port.get("scheme", values.one_of("HTTP", "HTTPS"), "HTTP")
        signs = {"protocol": "/", "address": ":"}
        stated = frozenset(
            part for part, sign in signs.items() if port.has(part) or sign in str(port.given.get("port"))
        )
        ports.append(Port(slot, workload, path, port.get("ready_path", values.text, path), scheme, stated))
    return ports


def _port_map(value: Any) -> Obj:
    found = values.structure(value)
    if not isinstance(found, list):
        return values.dictionary(found)
    named = {str(item["name"]): item for item in found if isinstance(item, dict) and item.get("name")}
    if len(named) != len(found):
        raise Unusable("each port needs a name of its own", "Write them like {metrics: 9258, health: auto}.")
    return {name: {key: part for key, part in item.items() if key != "name"} for name, item in named.items()}


def _wanted_socket(value: Any) -> Socket:
    """Parses a socket whose port may be `auto`, which becomes port 0."""
    address, number, protocol = values.socket_parts("auto" if values.is_unset(value) else value)
    return Socket(values.port_or_auto(number) or 0, protocol, address)


def _brought(entry: Fields, files: Files, managed: bool) -> list[BroughtObject]:
    objects: list[BroughtObject] = []
    items = entry.get("manifests", values.items, [])
    if not items and "manifests" not in entry.faulty:
        entry.report("manifests", "it is empty", "Name a file or folder of YAML.")
    for position, item in enumerate(items):
        where = entry.place(f"manifests[{position}]")
        if isinstance(item, dict | list):
            documents = [Document(where, item, None)]
        else:
            documents = read_manifests(files, values.text(item), where, entry.findings, is_installed=managed)
        objects += objects_of(documents, where, entry.findings, is_installed=managed)
    return objects


def objects_of(
    documents: Iterable[Document], where: str, findings: list[Finding], *, is_installed: bool
) -> list[BroughtObject]:
    """Returns the objects in the documents. What is no object becomes a finding."""
    objects = []
    for place, data, source in documents if is_installed else with_generated_names(documents):
        try:
            objects += [BroughtObject(place, clone(obj), source) for obj in objects_in(data, place, where)]
        except Refusal as refusal:
            findings.append(refusal.finding)
    return objects
