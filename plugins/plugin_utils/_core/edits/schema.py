"""The fields that each kind has, and their types.

kinds.json maps a type's name to its fields. A field's type is another name, `[]T` for a list, `{}T` for a map,
or one of string, integer, boolean, int-or-string, quantity and any.
"""

from __future__ import annotations

import json
import re
from functools import cache, lru_cache
from pathlib import Path as FilePath
from typing import Any

from ..model.derived import Derived
from ..model.fix_lines import block
from ..model.objects import Obj
from ..model.wording import nearest, show
from ..reading import values
from ..reading.values import Unusable
from .conditions import no_such_field
from .narrow_types import CHOICES, narrowed
from .path import NAME_MAPS, Filter, Path, format_path

ANY = "any"
_SCALARS = ("string", "integer", "boolean", "int-or-string", "quantity")
_QUANTITY = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?")

# Kubernetes does not describe this kind, so its own fields are stated here (apps.openshift.io/v1).
_HOOKS = {"timeoutSeconds": "integer", "pre": ANY, "post": ANY}
_DEPLOYMENT_CONFIG = {
    "DeploymentConfig": {"apiVersion": "string", "kind": "string", "metadata": "ObjectMeta", "spec": "ConfigSpec"}
    | {"status": ANY},
    "ConfigSpec": dict.fromkeys(("replicas", "minReadySeconds", "revisionHistoryLimit"), "integer")
    | {"paused": "boolean", "test": "boolean", "selector": "{}string", "triggers": "[]any"}
    | {"strategy": "ConfigStrategy", "template": "PodTemplateSpec"},
    "ConfigStrategy": {"type": "string", "activeDeadlineSeconds": "integer", "resources": "ResourceRequirements"}
    | {"labels": "{}string", "annotations": "{}string", "customParams": ANY}
    | {"recreateParams": "RecreateParams", "rollingParams": "RollingParams"},
    "RecreateParams": _HOOKS | {"mid": ANY},
    "RollingParams": _HOOKS
    | dict.fromkeys(("intervalSeconds", "updatePeriodSeconds"), "integer")
    | dict.fromkeys(("maxSurge", "maxUnavailable"), "int-or-string"),
}


class NoSuchField(Unusable):
    """A path names a field that its type lacks. `meant` leads to the field that was surely meant, if there is one."""

    def __init__(self, holder: str, name: str, before: Path, after: Path | None) -> None:
        """`after` is the rest of the key, or None for a field of the value."""
        self.holder, self.name, self.before = holder, name, before
        near = nearest(name, fields_of(holder), cutoff=0.75)
        self.meant: Path = (near,) if near else _below(holder, name)
        if holder == "ResourceRequirements" and not near:
            self.meant = ("requests", name)
        rest = _corrected(holder, (*self.meant, *(after or ()))) if self.meant else ()
        self.nearest_path: Path = (*before, *rest) if rest else ()
        cause = f"{holder} has no field {name!r}" + (f" at {format_path(before)}" if before else "")
        path = format_path(self.nearest_path)
        if not rest:
            fix = f"Use one of its fields: {', '.join(sorted(fields_of(holder)))}."
        elif after is None:
            fix = f"In the value, {'rename' if near else 'move'} {name} to {format_path(self.meant)}."
        else:
            fix = f"Write:\n{block({'key': path})}"
        super().__init__(f"{cause}; the nearest path is {path}" if rest else cause, fix)


def _corrected(holder: str, path: Path) -> Path:
    """Returns the path with its later slips mended too, or nothing where it leads nowhere."""
    try:
        resolve(holder, path)
    except NoSuchField as fault:
        return fault.nearest_path
    except Unusable:
        return ()
    return path


@cache
def _data() -> Obj:
    data: Obj = json.loads(FilePath(__file__).with_name("kinds.json").read_bytes())
    data["types"] |= _DEPLOYMENT_CONFIG
    data["kinds"]["DeploymentConfig"] = "apps.openshift.io/v1"
    controller = json.loads(FilePath(__file__).with_name("ingress_controller.json").read_bytes())
    data["types"] |= controller["types"]
    data["kinds"]["IngressController"] = "operator.openshift.io/v1"
    data["choices"] = controller["choices"]
    return data


def fields_of(holder: str) -> dict[str, str]:
    fields: dict[str, str] = _data()["types"].get(holder, {})
    return fields


def type_of(obj: Any) -> str:
    """Returns the name of the object's type in the schema, or ANY for a kind that berth does not know."""
    if not isinstance(obj, dict) or not isinstance(obj.get("kind"), str):
        return ANY
    version = _data()["kinds"].get(obj["kind"])
    known = version and (obj.get("apiVersion", version) == version or obj["kind"] == "DeploymentConfig")
    return str(obj["kind"]) if known else ANY


@lru_cache(maxsize=4096)
def resolve(root: str, path: Path) -> tuple[Path, str]:
    """Returns the path, with dotted names in maps joined, and the type at its end."""
    current = root
    for depth, step in enumerate(path):
        if current[2:] in _SCALARS and current.startswith("{}") and all(isinstance(s, str) for s in path[depth:]):
            return (*path[:depth], ".".join(map(str, path[depth:]))), current[2:]
        if current == ANY:
            break
        if current.startswith("[]") == isinstance(step, str) or current in _SCALARS:
            shape = "a list" if current.startswith("[]") else "a single value" if current in _SCALARS else "no list"
            hint = "Pick an entry, with [0] or [?name=='...']." if shape == "a list" else "Shorten the key."
            raise Unusable(f"{format_path(path[:depth])} is {shape}, so it has no {format_path([step])}", hint)
        if isinstance(step, Filter) and current[2:] != ANY:
            _check_filter(step, current[2:])
        is_collection = current[:2] in ("[]", "{}")
        current = current[2:] if is_collection else _field(current, str(step), path[:depth], path[depth + 1 :])
    return path, current


def _check_filter(step: Filter, entry: str) -> None:
    """Raises Unusable for a filter that no entry could ever pass, since it would let a `remove` succeed."""
    for names, stated in step.fields:
        if names[0] not in fields_of(entry):
            raise no_such_field(names[0], nearest(names[0], fields_of(entry), cutoff=0.75))
        try:
            resolve(entry, names)
        except NoSuchField as fault:
            raise no_such_field(fault.name, format_path(fault.meant)) from None
        choices = CHOICES.get(entry, {}).get(names[0])
        if choices and stated and stated not in choices:
            cause = f"its filter compares {names[0]} with {show(stated)}, which it never is"
            raise Unusable(cause, f"Write one of: {', '.join(choices)}.")


def _field(holder: str, name: str, before: Path, after: Path | None = None) -> str:
    if name not in fields_of(holder):
        raise NoSuchField(holder, name, before, after)
    return fields_of(holder)[name]


def _below(holder: str, name: str) -> Path:
    """Returns the shortest way down to a field of this name: people leave out `template.spec`."""
    queue: list[tuple[Path, str]] = [((), holder)]
    for path, current in queue:
        for field, kind in fields_of(current).items():
            if field == name:
                return (*path, field)
            if len(path) < 5 and field != "status":
                queue.append(((*path, field, 0) if kind.startswith("[]") else (*path, field), kind.removeprefix("[]")))
    return ()


def conform(value: Any, kind: str, path: Path) -> Any:
    """Returns a copy of the value in the types that the API server wants.

    Jinja makes text of numbers, and YAML the reverse.
    """
    if isinstance(value, Derived):
        return value
    if kind == ANY:
        kind = _loose_type(value, path)
    if value is None:
        return _null(kind, path)
    if kind == ANY:
        if isinstance(value, dict):
            return {str(key): conform(item, ANY, (*path, str(key))) for key, item in value.items()}
        return [conform(item, ANY, (*path, i)) for i, item in enumerate(value)] if isinstance(value, list) else value
    try:
        if kind in _SCALARS:
            return _scalar(value, kind)
        value = values.structure(value)
        if not isinstance(value, list if kind.startswith("[]") else dict):
            wanted = "a list" if kind.startswith("[]") else "a dictionary"
            fix = f"Give {wanted}." + (" To add one entry, use action: append." if wanted == "a list" else "")
            raise Unusable(f"it takes {wanted}, not {show(value)}", fix)
    except Unusable as fault:
        raise Unusable(f"{format_path(path)}: {fault.cause}", fault.fix) from None
    if kind.startswith("[]"):
        return [conform(item, kind[2:], (*path, position)) for position, item in enumerate(value)]
    conformed = {}
    for key, item in values.dictionary(value).items():
        inner = kind[2:] if kind.startswith("{}") else _field(kind, key, path)
        conformed[key] = narrow(conform(item, inner, (*path, key)), kind, (*path, key))
    return conformed


def narrow(value: Any, holder: str, path: Path) -> Any:
    """Checks a conformed value against the choices and limits of its field, and returns it."""
    try:
        if value and (choices := _data()["choices"].get(holder, {}).get(path[-1])):
            return values.one_of(*choices)(value)
        return narrowed(holder, str(path[-1]), value) if fields_of(holder) else value
    except Unusable as fault:
        raise Unusable(f"{format_path(path)}: {fault.cause}", fault.fix) from None


def is_variable(path: Path) -> bool:
    """Tells whether the path leads to an entry of `env`."""
    return len(path) > 1 and path[-2] == "env" and not isinstance(path[-1], str)


def _loose_type(value: Any, path: Path) -> str:
    """Guesses a value's type in an object of no known kind: what looks like a container's variable is taken for one."""
    if isinstance(value, dict) and (is_variable(path) or (path[-1] == "env" and "name" in value)):
        return "EnvVar"
    return "string" if path[-1] == "value" and is_variable(path[:-1]) else ANY


def _null(kind: str, path: Path) -> str | None:
    """Returns what YAML's empty value means here: empty text for a variable or a label, and else None, which unsets."""
    if kind != ANY and not isinstance(path[-1], str):
        raise Unusable(f"{format_path(path)}: the entry is empty", "Give it a value, or use action: remove.")
    return "" if kind == "string" and (path[-1] == "value" or (len(path) > 1 and path[-2] in NAME_MAPS)) else None


def _scalar(value: Any, kind: str) -> Any:
    if kind == "boolean":
        return values.flag(value)
    text = values.verbatim(value)
    if kind == "string":
        return text
    if kind == "quantity":
        if not _QUANTITY.fullmatch(text.strip()):
            raise Unusable(f"{show(value)} is not a quantity", "Write one such as 100m, 512Mi or 2G.")
        if text.strip().startswith("-"):
            raise Unusable(f"{text.strip()} is negative", "Write a quantity of 0 or more.")
        return value if isinstance(value, int | float) else text.strip()
    if re.fullmatch(r"-?[0-9]{1,19}", text.strip()):
        return int(text)
    return text.strip() if kind == "int-or-string" else values.count(value)
