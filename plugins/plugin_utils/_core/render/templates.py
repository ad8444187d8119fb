"""Gives the objects of an OpenShift Template, as `oc process` does with the parameters' own values."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..inventory.operators import BroughtObject
from ..model.objects import Obj, dig, entries, kind_of, mapping, name_of
from ..model.source import FieldPath, Location, Source, fields_in, value_at

_REFERENCE = re.compile(r"\$\{\{(\w+)\}\}|\$\{(\w+)\}")
_DECIDES = re.compile(r"port|listen|bind|hostNetwork|replicas|nodeSelector|affinity|tolerations|namespace", re.I)


def processed(brought: BroughtObject) -> Iterator[BroughtObject]:
    """Yields a Template's objects, and any other object as it is.

    An object whose ports or nodes hang on a parameter with no value stays in the Template, which is then reported.
    """
    template = brought.obj
    if kind_of(template) not in ("Template", "Template.template.openshift.io"):
        yield brought
        return
    parameters = {str(one.get("name")): one for one in entries(template, "parameters")}
    values = {name: "" if one.get("value") is None else str(one["value"]) for name, one in parameters.items()}
    unknown = {
        name for name, one in parameters.items() if not values[name] and (one.get("required") or one.get("generate"))
    }
    values |= {name: name.lower().replace("_", "-") for name in unknown}
    left = []
    for position, written in enumerate(entries(template, "objects")):
        obj = _filled(written, values)
        is_whole = name_of(obj) and all(isinstance(obj.get(key), str) for key in ("apiVersion", "kind"))
        if not is_whole or _hangs_on(written, unknown):
            left.append(written)
            continue
        if "${" not in str(dig(written, "metadata", "namespace")):
            mapping(obj, "metadata").pop("namespace", None)  # as `oc process` does
        yield BroughtObject(brought.place, obj, brought.source and _InTemplate(brought.source, template, position))
    if left:
        yield brought._replace(obj=template | {"objects": left})


def _hangs_on(obj: Obj, unknown: set[str]) -> bool:
    return any(
        (found[1] or found[2]) in unknown and (found[1] or _DECIDES.search(f"{path} {value}"))
        for path, value in fields_in(obj)
        if isinstance(value, str)
        for found in _REFERENCE.finditer(value)
    )


def _filled(value: Any, values: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {str(_filled(key, values)): _filled(item, values) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, values) for item in value]
    if not isinstance(value, str):
        return value
    text = _REFERENCE.sub(lambda found: values.get(found[1] or found[2], found[0]), value)
    with suppress(ValueError, RecursionError):
        return json.loads(text) if value.startswith("${{") else text
    return text


class _InTemplate(Source):
    """One object of a Template. A value that comes from a parameter is written at that parameter."""

    def __init__(self, source: Source, template: Obj, position: int) -> None:
        self._source, self._template, self._position = source, template, position

    def locate(self, obj: Obj, path: FieldPath) -> Location:
        path = ("objects", self._position, *path)
        names = [one.get("name") for one in entries(self._template, "parameters")]
        written = value_at(self._template, path)
        used = [one or other for one, other in _REFERENCE.findall(written)] if isinstance(written, str) else []
        if used and used[-1] in names:
            path = ("parameters", names.index(used[-1]), "value")
        return self._source.locate(self._template, path)
