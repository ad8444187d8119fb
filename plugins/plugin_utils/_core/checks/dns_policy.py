"""dns-policy: a pod in the host's network that dials a Service by name, and has only the node's resolver.

In the host's network a pod gets the node's resolver unless its `dnsPolicy` is `ClusterFirstWithHostNet`. The check
warns when such a pod dials a Service by name, in its arguments, its env or a ConfigMap that it uses. A name counts when
it ends in `.svc` or `.svc.cluster.local`, or is that of a Service that berth knows, and has a port, a scheme or a
setting such as `DB_HOST`. Waive it where the nodes resolve the cluster's names.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from ..admission.pods import containers
from ..model.findings import Finding, Skipped
from ..model.namespaces import since
from ..model.objects import Obj, dig, entries, mapping, name_of, namespace_of, pod_path, texts
from ..model.services import core_services
from ..model.workload import Workload
from ..placement.advice import how_to_set
from ..ports.registry import is_platform_workload
from .check_input import CheckInput, Results

_HOST = re.compile(r"(?<![\w.$-])(?P<name>[a-z][a-z0-9-]{0,62}(?:\.[a-z0-9-]{1,63}){0,6})(?![\w-])(?P<port>\.?:[\d$])?")
_IN_CLUSTER = re.compile(r"(?:[^.]+\.){2,3}svc(?:\.cluster\.local)?")
# What stands before a name that is dialled: a scheme, or a setting such as DB_HOST.
_DIALLED = re.compile(
    r"""(://([^/\s]*@)?|(host|hostname|addr|address|server|endpoint|url)s?["']?[=:\s]+["']?)$""", re.I
)
# These settings hold names that the program tells others, or compares, and never dials.
_NOT_DIALLED = re.compile(
    r"no_?proxy|dns.?names?|issuer|audience|advertise|external|public|server.?name|\bsans?\b|cert|image"
    r"|^\s*(#|//)",
    re.I,
)
_LONGEST_LINE = 2000
# OpenShift writes this one into each node's /etc/hosts.
_ON_EVERY_NODE = "image-registry.openshift-image-registry.svc"


def run(given: CheckInput) -> Results:
    workloads = [one for one in given.workloads if _has_nodes_resolver(one) and not is_platform_workload(one)]
    if not workloads:
        return
    if not given.site.existing.knows("Service"):
        reason = "the cluster's Services are unknown, so it knew their names only where those end in .svc"
        yield Skipped("dns-policy", reason, is_minor=True)
    objects = [*given.site.existing.all("Service"), *given.site.existing.all("ConfigMap"), *given.plan.objects]
    services = {(namespace_of(obj), name_of(obj)) for obj in core_services(objects)} | {("default", "kubernetes")}
    config_maps = {(namespace_of(obj), name_of(obj)): obj for obj in objects if obj["kind"] == "ConfigMap"}
    # On OpenShift 3 each node's dnsmasq answers for the cluster's domain.
    resolves_full_names = given.plan.platform == "openshift" and not since(given.plan.release, 4, 0)
    for workload in workloads:
        aliases = {name for alias in entries(workload.pod, "hostAliases") for name in texts(alias, "hostnames")}
        named = (
            (name, place)
            for place, text in _settings(workload, config_maps)
            for name in _services_dialled(text, workload.namespace, services)
            if name not in aliases and not name.startswith(_ON_EVERY_NODE)
            if not (resolves_full_names and _IN_CLUSTER.fullmatch(name))
        )
        if first := next(named, None):
            cause = (
                f"{workload.key} names the Service {first[0]} in {first[1]},"
                " but in the host's network it gets the node's resolver, which knows no Service"
            )
            change = how_to_set(workload, f"{pod_path(workload.kind)}.dnsPolicy", "ClusterFirstWithHostNet")
            yield Finding(
                "dns-policy", "warning", workload.where, cause, f"To use the cluster's, {change}", (workload.key,)
            )


def _has_nodes_resolver(workload: Workload) -> bool:
    return (
        workload.host_network
        and workload.pod.get("dnsPolicy") not in ("ClusterFirstWithHostNet", "None")
        and not dig(workload.pod, "dnsConfig", "nameservers")
    )


def _settings(workload: Workload, config_maps: dict[tuple[str, str], Obj]) -> Iterator[tuple[str, str]]:
    """Yields each text that configures the pod, with its place."""
    used = [dig(volume, "configMap", "name") for volume in entries(workload.pod, "volumes")]
    for container in containers(workload.pod):
        place = f"container {container.spec.get('name')}"
        words = [*texts(container.spec, "command"), *texts(container.spec, "args")]
        for previous, word in zip(["", *words], words, strict=False):
            is_value = previous.startswith("-") and "=" not in previous and not word.startswith("-")
            yield f"the arguments of {place}", f"{previous} {word}" if is_value else word
        for variable in entries(container.spec, "env"):
            reference = mapping(variable, "valueFrom", "configMapKeyRef")
            source = config_maps.get((workload.namespace, str(reference.get("name"))))
            value = variable.get("value") or dig(source, "data", str(reference.get("key")))
            yield f"env {variable.get('name')} of {place}", f"{variable.get('name')}={value or ''}"
        used += [dig(source, "configMapRef", "name") for source in entries(container.spec, "envFrom")]
    for name in filter(None, used):
        for key, text in mapping(config_maps.get((workload.namespace, str(name))), "data").items():
            yield f"{key} of ConfigMap {name}", str(text) if "\n" in str(text) else f"{key}={text}"


def _lines_in_effect(text: str) -> Iterator[str]:
    """Leaves out the rest of a YAML section that says `enabled: false`."""
    off_from = None
    for line in (line[:_LONGEST_LINE] for line in text.splitlines() if line.strip()):
        indent = len(line) - len(line.lstrip())
        if off_from is None or indent < off_from:
            off_from = indent if indent and line.strip() in ("enable: false", "enabled: false") else None
            yield line


def _services_dialled(text: str, namespace: str, services: Collection[tuple[str, str]]) -> Iterator[str]:
    for line in _lines_in_effect(text):
        for found in _HOST.finditer(line):
            first, _, rest = found["name"].partition(".")
            if (rest or namespace, first) in services or _IN_CLUSTER.fullmatch(found["name"]):
                before = line[: found.start()]
                has_port = found["port"] and not re.search(r"[^/]/$", before)  # after a path, it is an image's tag
                if (has_port or _DIALLED.search(before)) and not _NOT_DIALLED.search(before):
                    yield found["name"]
