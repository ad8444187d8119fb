"""What Node objects tell about the Kubernetes that runs on them: its distribution, its options and its version."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from .existing import Existing
from .objects import Obj, dig, key_of, mapping
from .release import parse_release

_VERSION = re.compile(r"v?(1)\.(\d{1,3})\.(\d{1,4})", re.ASCII)


class Distribution(NamedTuple):
    """A distribution of Kubernetes, with the options of its server."""

    name: str = ""  # k3s, rke2 or talos; empty for any other
    options: tuple[tuple[str, str], ...] | None = None  # of a k3s or RKE2 server; None when no server shows them

    def values(self, option: str) -> set[str]:
        """Returns all values of an option that may be repeated or hold a list, such as `disable`."""
        return {part.strip() for name, value in self.options or () if name == option for part in value.split(",")}

    def is_on(self, option: str) -> bool:
        return bool(self.values(option) - {"false", "0"})

    @property
    def runs_service_lb(self) -> bool:
        """Whether each LoadBalancer Service gets a DaemonSet with host ports: on k3s by default, on RKE2 if asked."""
        if self.name == "k3s":
            return "servicelb" not in self.values("disable")
        return self.name == "rke2" and self.is_on("enable-servicelb")


def distribution_of(nodes: Sequence[Obj]) -> Distribution:
    name = next(filter(None, map(_distribution_name, nodes[:20])), "")
    if name in ("k3s", "rke2"):
        for node in nodes:
            annotations = mapping(node, "metadata", "annotations")
            arguments = _parsed(annotations.get(f"{name}.io/node-args"))
            if isinstance(arguments, list) and arguments[:1] == ["server"]:
                environment = mapping(_parsed(annotations.get(f"{name}.io/node-env")))
                return Distribution(name, (*_flags(list(map(str, arguments))), *_variables(environment)))
    return Distribution(name)


def is_plain_kubernetes(nodes: Sequence[Obj]) -> bool:
    """Tells whether the nodes rule OpenShift out. Those written by hand, with no kubelet's status, do not."""
    sample = nodes[:20]
    return bool(distribution_of(sample).name) or (bool(sample) and all(map(_is_not_openshifts, sample)))


def has_plain_system_pods(pods: Sequence[Obj]) -> bool:
    """Tells whether the pods rule OpenShift out: it has none of these in kube-system."""
    names = ("kube-system/kube-apiserver-", "kube-system/kube-proxy-", "kube-system/coredns-")
    keys = list(map(key_of, pods))
    return any(key.startswith(names) for key in keys) and not any(key.startswith("openshift-") for key in keys)


def _is_not_openshifts(node: Obj) -> bool:
    info = mapping(node, "status", "nodeInfo")
    keys = (*mapping(node, "metadata", "labels"), *mapping(node, "metadata", "annotations"))
    if not info.get("osImage") or "CoreOS" in str(info["osImage"]) or any("openshift.io/" in str(key) for key in keys):
        return False
    # OpenShift 3, which ended with Kubernetes 1.11, put no label of its own on a node.
    return max(kubelet_versions([node]), default=()) >= (1, 12)


def versions_in(texts: Iterable[object]) -> list[tuple[int, ...]]:
    """Returns the numbers of each text that is a Kubernetes version, such as v1.34.1+k3s1."""
    return [tuple(map(int, found.groups())) for found in map(_VERSION.match, set(map(str, texts))) if found]


def kubelet_versions(nodes: Sequence[Obj]) -> list[tuple[int, ...]]:
    return versions_in(dig(node, "status", "nodeInfo", "kubeletVersion") for node in nodes)


def known_versions(existing: Existing) -> list[tuple[int, ...]]:
    """Returns the API server's version, or else the kubelets'."""
    return versions_in([existing.kubernetes_version]) or kubelet_versions(existing.all("Node"))


def kubernetes_version(existing: Existing, release: str | None) -> tuple[int, ...] | None:
    """Returns the control plane's version: the API server's, else the newest kubelet's, else the release's."""
    if versions := known_versions(existing):
        return max(versions)
    openshift = parse_release(release)
    if not openshift or openshift >= (5,):
        return None
    # OpenShift 3.x is built on Kubernetes 1.x, and 4.x on 1.(x + 13).
    return 1, openshift[1] + (13 if openshift[0] == 4 else 0), 0


def _distribution_name(node: Obj) -> str:
    info = mapping(node, "status", "nodeInfo")
    for name in ("k3s", "rke2"):
        if (
            f"+{name}" in str(info.get("kubeletVersion"))
            or dig(node, "metadata", "labels", "node.kubernetes.io/instance-type") == name
            or dig(node, "metadata", "annotations", f"{name}.io/node-args")
        ):
            return name
    return "talos" if str(info.get("osImage")).startswith("Talos") else ""


def _parsed(text: Any) -> Any:
    try:
        return json.loads(text) if isinstance(text, str) else None
    except (ValueError, RecursionError):
        return None


def _flags(arguments: list[str]) -> Iterator[tuple[str, str]]:
    for word, following in zip(arguments, [*arguments[1:], "-"], strict=True):
        if word.startswith("-"):
            name, equals, value = word.lstrip("-").partition("=")
            yield name, value if equals else "true" if following.startswith("-") else following


def _variables(environment: Obj) -> Iterator[tuple[str, str]]:
    """Yields the option that each variable stands for: RKE2_ENABLE_SERVICELB is --enable-servicelb."""
    for name, value in environment.items():
        yield name.partition("_")[2].lower().replace("_", "-").replace("cis-profile", "profile"), str(value)
