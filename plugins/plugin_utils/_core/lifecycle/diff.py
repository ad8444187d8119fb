"""What a change does to an object, field by field."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from ..model import marks
from ..model.objects import Obj, describe, dig
from ..model.wording import MASK
from .drift import same_quantity
from .masking import SENSITIVE_NAME
from .normal_form import stated_spec

_Keys = tuple[str, ...]

_BOOKKEEPING = (marks.APPLIED, marks.OWN_KEYS, marks.REVISION)
_HIDDEN = {*_BOOKKEEPING, "kubectl.kubernetes.io/last-applied-configuration", "deployment.kubernetes.io/revision"}
# Without a dry run, these are missing from the new object only because no server has filled them in.
_DEFAULTED = re.compile(
    r"terminationMessage(Path|Policy)|imagePullPolicy|(restart|dns|podManagement)Policy|schedulerName|serviceAccount"
    r"|terminationGracePeriodSeconds|progressDeadlineSeconds|revisionHistoryLimit|defaultMode|protocol|hostPort|scheme"
    r"|(timeout|period|interval|updatePeriod|activeDeadline)Seconds|(success|failure)Threshold|sessionAffinity|type"
    r"|targetPort|api(Version|Group)|max(Surge|Unavailable)|test|replicas|partition|clusterIP"
)
_ABSENT = object()


def changed_fields(before: Obj, after: Obj, defaulted: bool = True) -> dict[_Keys, tuple[Any, Any]]:
    """Returns each field that differs, with its old and new value.

    `defaulted` says that `after` came from the server.
    """
    old, new = dict(_fields(_content(before), ())), dict(_fields(_content(after), ()))
    return {
        path: (old.get(path, _ABSENT), new.get(path, _ABSENT))
        for path in {**old, **new}
        if old.get(path, _ABSENT) != new.get(path, _ABSENT)
        and (defaulted or not _is_unfilled(path, old, new))
        and path[-1] not in _HIDDEN
    }


def restarts_pods(before: Obj, after: Obj, defaulted: bool = True) -> bool:
    paths = changed_fields(before, after, defaulted)
    if after["kind"] == "IngressController":
        # The domain cannot change, and a spec may come to state the ports that the status has.
        changed = (
            path for path, (_, new) in paths.items() if path[0] == "spec" and dig(before, "status", *path[1:]) != new
        )
        return any(path[1] not in ("replicas", "domain") for path in changed)
    return any(path[:2] == ("spec", "template") for path in paths)


def diff_of(before: Obj | None, after: Obj | None, defaulted: bool = True) -> str:
    """Returns the lines that show a change, with secret values masked."""
    if after is None:
        return f"- {describe(before or {})}\n"
    lines = [f"{'~' if before else '+'} {describe(after)}"]
    for path, (old, new) in changed_fields(before or {}, after, defaulted).items():
        hidden = _is_secret(after["kind"], path)
        lines += [
            f"{sign}     {_dotted(path)}: {MASK if hidden else _shown(value)}"
            for sign, value in (("-", old), ("+", new))
            if value is not _ABSENT
        ]
    return "\n".join(lines) + "\n"


def _content(obj: Obj) -> Obj:
    content = {key: value for key, value in obj.items() if key not in ("apiVersion", "kind", "status")}
    if obj.get("kind") == "IngressController":
        content["spec"] = stated_spec(obj)
    return {**content, "metadata": {key: dig(obj, "metadata", key) for key in ("labels", "annotations")}}


def _fields(value: Any, path: _Keys) -> Iterator[tuple[_Keys, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, (*path, key))
    elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
        names = [item.get("name") for item in value]
        by_name = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
        for position, item in enumerate(value):
            rest = {key: field for key, field in item.items() if not (by_name and key == "name")}
            yield from _fields(rest or "", (*path, f"[{item['name'] if by_name else position}]"))
    elif value is not None:
        yield path, value


def _is_unfilled(path: _Keys, old: dict[_Keys, Any], new: dict[_Keys, Any]) -> bool:
    if path not in new:
        return bool(_DEFAULTED.fullmatch(path[-1])) or old[path] == ""
    if path not in old:
        return not new[path]
    return len(path) > 1 and same_quantity(path[-2], old[path], new[path])


def _is_secret(kind: str, path: _Keys) -> bool:
    if kind == "Secret" and path[0] in ("data", "stringData"):
        return True
    if path[-1] == "value" and len(path) > 2:
        return path[-3] == "httpHeaders" or bool(SENSITIVE_NAME.search(path[-2].strip("[]")))
    if path[-2:-1] in (("annotations",), ("data",)):
        return bool(SENSITIVE_NAME.search(path[-1])) and path[-1] != marks.SECRETS
    return path[-2:] == ("tls", "key") or path[-1].lower().endswith(("password", "token"))


def _shown(value: Any) -> str:
    if isinstance(value, list):
        words, value = [str(word) for word in value], list(value)
        for position, (previous, word) in enumerate(zip(["", *words], words, strict=False)):
            flag, equals, _ = word.partition("=")
            if equals and SENSITIVE_NAME.search(flag):
                value[position] = f"{flag}={MASK}"
            elif previous.startswith("-") and "=" not in previous and SENSITIVE_NAME.search(previous):
                value[position] = MASK
    # Credentials inside a URL.
    return re.sub(r"(://[^/:@\s]*:)[^/@\s]+@", rf"\1{MASK}@", json.dumps(value, ensure_ascii=False))


def _dotted(path: _Keys) -> str:
    return "".join(part if part.startswith("[") else f".{part}" for part in path).lstrip(".")
