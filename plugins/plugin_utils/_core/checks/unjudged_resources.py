"""port-conflict: resources with no pod template that ask for the host's network or ports, as an operator's own do."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from ..model.findings import Finding
from ..model.fix_lines import block
from ..model.objects import KNOWN_KINDS, Obj, describe, key_of, kind_of, makes_pods, name_of
from ..model.plan import Bundle
from ..model.sockets import port_number
from ..model.wording import listed
from ..reading import limits

# These speak of the host's network only to allow or forbid it.
_POLICY = re.compile(r"Policy\b|Constraint|\.(gatekeeper\.sh|kyverno\.io|kubewarden\.io)$|\.(constraints|policies)\.")
_NETWORK = re.compile(r"(use_?|enable_?)?host_?network(ing)?(_?enabled)?", re.I)
_PORT = re.compile(r"(use_?|enable_?)?host_?ports?", re.I)
_YES = ("true", "enabled", "yes")


def unjudged_resources(bundles: Sequence[Bundle], registered: Collection[str]) -> Iterator[Finding]:
    """Warns of each resource whose host ports berth cannot read.

    `registered` are the owners in the site's registry, whose ports berth does know.
    """
    for bundle in bundles:
        for obj in bundle.objects:
            if not _may_make_pods(obj) or name_of(obj) in registered or key_of(obj) in registered:
                continue
            body = {field: value for field, value in obj.items() if field not in ("metadata", "status")}
            if requests := dict(_requests(body, "", 0)):
                paths = list(requests)
                numbers = list(dict.fromkeys(filter(None, map(port_number, requests.values()))))
                cause = (
                    f"{describe(obj)} asks for the host's network or ports, at {listed(paths, 3)},"
                    " and berth cannot judge the pods that are made for it"
                )
                fix = (
                    "To keep others off their ports, add to berth_reserved_ports"
                    f"{'' if numbers else ' each port in place of PORT'}:\n"
                    f"{block([{'ports': numbers or ['PORT'], 'owner': name_of(obj)}])}\n"
                    "Once they run, `audit` judges them."
                )
                yield Finding("port-conflict", "warning", bundle.where, cause, fix, (key_of(obj),), unchecked=True)


def _may_make_pods(obj: Obj) -> bool:
    kind = kind_of(obj)
    is_policy = _POLICY.search(kind) and not kind.endswith(".nvidia.com")  # its ClusterPolicy installs DaemonSets
    return not (kind in KNOWN_KINDS or is_policy or makes_pods(obj))


def _requests(value: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > limits.NESTING:
        return
    if isinstance(value, list):
        for position, item in enumerate(value):
            yield from _requests(item, f"{path}[{position}]", depth + 1)
    elif isinstance(value, dict):
        for key, item in value.items():
            here = f"{path}.{key}" if path else str(key)
            yield from [(here, item)] if _asks(here, str(key), item) else _requests(item, here, depth + 1)


def _asks(path: str, key: str, value: Any) -> bool:
    is_on = str(value.get("enabled") if isinstance(value, dict) else value).lower() in _YES
    is_on |= isinstance(value, str) and value.startswith("${")  # a Template's parameter
    if _PORT.fullmatch(key):
        return is_on or bool(port_number(value))
    # Rook says `network.provider: host`, and others name a type.
    is_chosen = value == "HostNetwork" or (
        value == "host" and bool(re.search(r"network\.?(provider|mode)$", path, re.I))
    )
    return is_chosen or (is_on and bool(_NETWORK.fullmatch(key)))
