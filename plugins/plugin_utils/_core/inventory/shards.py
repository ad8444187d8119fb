"""Reads router shards, from `openshift_hosted_routers` and the singular variables."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..edits.edit import Edit, read_edits
from ..model import labels
from ..model.fix_lines import UNLISTED_SHARD
from ..model.frontends import Frontend
from ..model.labels import Selector
from ..model.wording import listed
from ..reading import limits, values
from ..reading.fields import Fields
from ..reading.frontends import frontends_from
from .certificates import Certificate, CertificateReader
from .pod_keys import CONTAINER, POD, env_edit, key_edit, key_edits, with_aliases
from .settings import ROUTER_KINDS
from .shard_ports import PORT_KEYS, ShardPorts, read_ports
from .variables import ROUTER, ROUTER_VARIABLES

DEFAULT_IMAGE = "quay.io/openshift/origin-haproxy-router:${version}"
_LIST = f"{ROUTER}s"
_FILTERS = {"route_labels": "ROUTE_LABELS", "namespace_labels": "NAMESPACE_LABELS"}
_POD_KEYS = {"resources": (*CONTAINER, "resources"), "tolerations": (*POD, "tolerations")}
SHARD_ALIASES = {"router_stats_port": "metrics_port", "image": "images", "service_account": "serviceaccount"}
SHARD_KEYS = (
    *("name", "namespace", "replicas", "serviceaccount", "selector", "images", "ports", "certificate", "certificates"),
    *("edits", "extended_validation", "labels", "host_network", "stats_user", "stats_password", "domain", "env", "scc"),
    *("kind", "destination_ca", "frontend"),
    *PORT_KEYS,
    *_FILTERS,
    *_POD_KEYS,
)
# A shard's key, and the variables that stand in for it, strongest first.
_SINGULAR = {
    "name": (f"{ROUTER}_name",),
    "namespace": (f"{ROUTER}_namespace",),
    "replicas": (f"{ROUTER}_replicas",),
    "selector": (f"{ROUTER}_selector", "openshift_router_selector", "openshift_hosted_infra_selector"),
    "images": (f"{ROUTER}_registryurl", f"{ROUTER}_image", "oreg_url"),
    "extended_validation": (f"{ROUTER}_extended_validation",),
    "certificate": (f"{ROUTER}_certificate",),
}
_CONFIG_EDITS = (
    (("rollingParams", "intervalSeconds"), 1),
    (("rollingParams", "updatePeriodSeconds"), 1),
    (("activeDeadlineSeconds",), 21600),
)


class Shard(NamedTuple):
    """One router of the inventory, with the defaults filled in."""

    where: str
    kind: str
    name: str
    namespace: str
    account: str
    image: str  # may hold ${component} and ${version}
    replicas: int | None  # None: one for each matching node
    selector: Selector | None  # None: the infra nodes
    host_network: bool
    ports: ShardPorts
    frontends: dict[str, Frontend]
    certificate: Certificate | None
    create_certificate: bool
    destination_ca: str  # as CertificateReader.destination_ca gives it
    domain: str
    extended_validation: bool
    labels: dict[str, str]
    scc: str
    stats_user: str
    stats_password: str
    edits: tuple[Edit, ...]  # in order: global ones, the keys that stand for edits, its own
    keys: frozenset[str]  # the places of those keys
    placeable: bool  # false when a fault leaves its name or nodes unknown
    planned_unverified: bool = False  # an earlier plan had it without a destination CA

    def __repr__(self) -> str:
        return f"Shard({self.namespace}/{self.name})"


def wants_routers(variables: Fields) -> bool:
    """Tells whether the inventory asks for any router.

    An inventory with operators and no router variable gets no router.
    """
    return "berth_operators" not in variables.given or any(map(variables.has, ROUTER_VARIABLES))


def read_shards(variables: Fields, certificates: CertificateReader, kind: str) -> tuple[Shard, ...]:
    reader = _Reader(variables, certificates, kind)
    if not variables.has(_LIST):
        name = variables.get(f"{ROUTER}_name", values.service_name, "router")
        return (reader.shard(Fields({"name": name}, "", variables.findings)),)
    entries = [with_aliases(entry, SHARD_ALIASES) for entry in variables.children(_LIST, limits.WORKLOADS)]
    _report_overridden(variables, entries)
    shards: dict[tuple[str, str], Shard] = {}
    for entry in entries:
        shard = reader.shard(entry)
        twin = shards.setdefault((shard.namespace, shard.name) if shard.placeable else ("", entry.where), shard)
        if twin is not shard:
            cause = f"{twin.where} is also named {shard.name}, in the same namespace"
            entry.report("name", cause, "Give each shard a name of its own.")
    return tuple(shards.values())


def _report_overridden(variables: Fields, entries: list[Fields]) -> None:
    overridden = [
        name
        for key, names in _SINGULAR.items()
        if entries and all(entry.has(key) and entry.given[key] != {} for entry in entries)
        for name in names
        if name in ROUTER_VARIABLES and variables.has(name)
        if key != "name" or all(entry.given[key] != variables.given[name] for entry in entries)
    ]
    if overridden:
        cause = f"the list wins over {listed(overridden, 10)}, as each of its shards has its own value"
        variables.report(_LIST, cause, "Remove those variables, or leave the key out of a shard to use one.", "warning")


class _Reader:
    def __init__(self, variables: Fields, certificates: CertificateReader, kind: str) -> None:
        self.variables = variables
        self.certificates = certificates
        self.certificate: list[Certificate | None] = []
        self.create_certificate = variables.get(f"{ROUTER}_create_certificate", values.flag, True)
        self.edits = read_edits(variables, f"{ROUTER}_edits")
        self.kind = kind

    def shard(self, entry: Fields) -> Shard:
        entry.reject_unknown(SHARD_KEYS)
        faulty = set()

        def get(key: str, parser: Any, default: Any) -> Any:
            holder, name = (entry, key) if entry.has(key) else (self.variables, self.variables.first(*_SINGULAR[key]))
            value = holder.get(name, parser, default)
            if name in holder.faulty:
                faulty.add(key)
            return value

        kind = entry.get("kind", values.one_of(*ROUTER_KINDS), self.kind)
        host_network = entry.get("host_network", values.flag, True)
        keys = key_edits(entry, _POD_KEYS) + [
            env_edit(entry.place(key), {"name": variable, "value": text})
            for key, variable in _FILTERS.items()
            if (text := entry.get(key, _filter, ""))
        ]
        return Shard(
            where=entry.where or UNLISTED_SHARD,
            kind=kind,
            name=entry.require("name", values.service_name, "unnamed", "side"),
            namespace=get("namespace", values.dns_label, "default"),
            account=entry.get("serviceaccount", values.dns_name, "router"),
            image=get("images", values.image, DEFAULT_IMAGE),
            replicas=get("replicas", values.count, None),
            selector=get("selector", values.selector, None),
            host_network=host_network,
            ports=read_ports(entry, host_network),
            frontends=entry.get("frontend", frontends_from, {}),
            certificate=self.certificates.read(entry, "certificate") or self._shared_certificate(),
            create_certificate=self.create_certificate,
            destination_ca=self.certificates.destination_ca(entry),
            domain=entry.get("domain", values.domain, ""),
            extended_validation=get("extended_validation", values.flag, True),
            labels=entry.get("labels", values.label_map, {}),
            scc=entry.get("scc", values.dns_name, "hostnetwork"),
            stats_user=entry.get("stats_user", values.text, "admin"),
            stats_password=entry.get("stats_password", values.verbatim, ""),
            edits=(*self._global_edits(kind), *keys, *read_edits(entry, "edits")),
            keys=frozenset(edit.where for edit in keys),
            placeable=not (faulty | entry.faulty) & {"name", "namespace", "selector"},
        )

    def _global_edits(self, kind: str) -> tuple[Edit, ...]:
        if kind != "DeploymentConfig" or self.variables.has(f"{ROUTER}_edits"):
            return self.edits
        where = f"the default of {ROUTER}_edits"
        return tuple(key_edit(where, "put", ("spec", "strategy", *at), value) for at, value in _CONFIG_EDITS)

    def _shared_certificate(self) -> Certificate | None:
        # Read only when a shard uses it: a stale path that nothing needs is no fault.
        if not self.certificate:
            self.certificate.append(self.certificates.read(self.variables, f"{ROUTER}_certificate"))
        return self.certificate[0]


def _filter(value: Any) -> str:
    selector = values.selector(value)
    return values.word(value) if isinstance(values.structure(value), str) else labels.as_text(selector)
