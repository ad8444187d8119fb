"""What was read from a cluster, as a file that is safe to pass around."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ..model.existing import Existing
from ..model.objects import Obj, identity_of, makes_pods, mapping, pod_template
from .masking import SENSITIVE_NAME
from .router_snapshot import with_router_settings

_NEVER = ("Secret", "ConfigMap")
_KEPT_ENV = (
    "ROUTE_LABELS",
    "NAMESPACE_LABELS",
    "ROUTER_SERVICE_NAME",
    "ROUTER_METRICS_TYPE",
    "ROUTER_IP_V4_V6_MODE",
    "ROUTER_USE_PROXY_PROTOCOL",
)
_REFERENCE = r"\$\(\w+\)"
_PORT = rf"(?:\d{{1,5}}|{_REFERENCE})"
_HOST = rf"(?:\d+\.\d+\.\d+\.\d+|\[[0-9a-fA-F:]*\]|\[?{_REFERENCE}\]?|localhost|\*)"
_SOCKET = rf"(?:(?:[a-z0-9]+://)?{_HOST}?:{_PORT}/?|{_PORT}(?:/(?:tcp|udp|TCP|UDP))?|{_HOST}|::1?|-1)"
_PORT_LIKE = re.compile(rf"{_SOCKET}(?:,{_SOCKET})*")
# `name:1234` could be an account and its password, so a host name counts only under a telling name.
_NAMED_SOCKET = re.compile(rf"[\w.-]+:{_PORT}")
_LISTENS = re.compile(r"listen|bind|addr", re.I)
_FLAG = re.compile(r"--?[A-Za-z][\w.-]*")
# These hold a copy of a whole object, or a command line.
_COPIES = re.compile(r"last-applied|encoded-deployment-config|change-cause|original")


def snapshot_of(
    existing: Existing,
    annotations_for: Callable[[Obj], Obj] = lambda _: {},
    is_router: Callable[[Obj], bool] = lambda _: False,
) -> Obj:
    """Returns the objects without what may be secret. `annotations_for` gives those to add to a workload's pods.

    A workload that `is_router` keeps the settings that `discover` needs.
    """

    def saved(obj: Obj) -> Obj:
        copy: Obj = _scrubbed(obj)
        if makes_pods(obj) and (added := annotations_for(obj)):
            template = pod_template(copy)
            annotations = mapping(template, "metadata", "annotations") | added
            template["metadata"] = mapping(template, "metadata") | {"annotations": annotations}
        is_shard = obj.get("kind") in ("Deployment", "DeploymentConfig") and is_router(obj)
        return with_router_settings(copy, obj) if is_shard else copy

    kinds = sorted(kind for kind in existing.by_kind if kind not in _NEVER)
    gap = {"incomplete": True} if existing.is_incomplete else {}
    return {
        "apiVersion": "v1",
        "kind": "List",
        "berth": {"format": 1, "platform": existing.platform, "release": existing.release, "kinds": kinds, **gap},
        "items": [saved(obj) for kind in kinds for obj in sorted(existing.all(kind), key=identity_of)],
    }


def _scrubbed(value: Any, under: str = "") -> Any:
    if isinstance(value, list):
        if under in ("args", "command"):
            return _arguments([str(argument) for argument in value])
        if under == "env":
            return [_variable(variable) for variable in value if isinstance(variable, dict)]
        return [_scrubbed(item, under) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: _scrubbed(item, key) for key, item in value.items() if not _is_dropped(under, key, item)}


def _is_dropped(under: str, key: str, value: Any) -> bool:
    if under == "annotations" and not key.endswith("/serving-cert-secret-name"):
        return bool(SENSITIVE_NAME.search(key) or _COPIES.search(key) or re.search(r'"(env|args|data)"', str(value)))
    if under == "tls":
        return key not in ("termination", "insecureEdgeTerminationPolicy")
    # A terminated container's message is often the end of its log.
    return (under, key) in (
        ("metadata", "managedFields"),
        ("httpGet", "httpHeaders"),
        ("terminated", "message"),
        ("status", "images"),
        ("flexVolume", "options"),
    )


def _variable(variable: Obj) -> Obj:
    name = str(variable.get("name"))
    kept = name in _KEPT_ENV or _is_port(name, str(variable.get("value")))
    return {key: _scrubbed(item) for key, item in variable.items() if key != "value" or kept}


def _arguments(arguments: list[str]) -> list[str]:
    # Splitting finds the flags inside a `sh -c` script too.
    words = [word for argument in arguments for word in argument.replace('"', "").replace("'", "").split()]
    kept: list[str] = []
    for previous, word in zip(["", *words], words, strict=False):
        flag, equals, value = word.partition("=")
        if equals:
            if _FLAG.fullmatch(flag) and _is_port(flag, value):
                kept.append(word)
        elif _FLAG.fullmatch(previous):
            if _is_port(previous, word):
                kept += [previous, word]
        elif _is_port(previous, word):
            kept.append(word)
    return kept


def _is_port(name: str, value: str) -> bool:
    if SENSITIVE_NAME.search(name) and not re.search(r"(port|addr|address)$", name, re.I):
        return bool(re.fullmatch(_REFERENCE, value))
    return bool(_PORT_LIKE.fullmatch(value) or (_LISTENS.search(name) and _NAMED_SOCKET.fullmatch(value)))
