"""Finds the chart value behind a rendered field.

A template can do anything with a value, so a likely value counts only after the chart, rendered again with that value
changed, shows the change in the field.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from ..model.findings import Refusal
from ..model.objects import Obj, dig, entries, name_of
from ..model.sockets import as_port, with_port
from ..model.source import ChartValue, FieldPath, Location, Source, fields_in, merged, nested, value_at
from .chart_files import ChartFile, ChartFiles, chart_files, subcharts
from .helm import Capabilities, Chart, Values, render
from .yaml_lines import YamlLines, find

_MOST_TRIES = 12  # each runs helm once
_Keys = tuple[str, ...]


class RenderedChart:
    """A chart with its values, which can be rendered again with one value changed."""

    def __init__(self, chart: Chart, target: Capabilities) -> None:
        self.chart, self._target = chart, target
        self._trials: dict[str, list[Any]] = {}

    @cached_property
    def files(self) -> ChartFiles:
        return chart_files(self.chart.path, self.chart.name)

    @cached_property
    def values(self) -> Obj:
        values: Obj = {}
        for keys, layer, _ in self._layers:
            values = merged(values, nested(keys, layer.data))
        return values

    def chart_value(self, keys: _Keys, value: Any, inside: FieldPath = ()) -> ChartValue:
        """Returns a value together with the place that sets it now. `inside` leads on to one entry of a list."""
        for prefix, layer, own in reversed(self._layers):
            path = (*keys[len(prefix) :], *inside)
            if keys[: len(prefix)] == prefix and value_at(layer.data, path) is not None:
                if not layer.file:
                    return ChartValue(keys, value, None, layer.given_by)
                line = next((find(node, layer.data, path).line for node in YamlLines(layer.text).documents), 1)
                return ChartValue(keys, value, self.location(own, line) if own else Location(layer.file, line))
        return ChartValue(keys, value, None)

    def location(self, file: ChartFile, line: int) -> Location:
        """Returns a line of one of the chart's files. That of a packed subchart stands at its entry in Chart.yaml."""
        if not file.member:
            return Location(file.name, line)
        inside, chart = f"{file.name}/{file.member}:{line}", self.files.get("Chart.yaml")
        if chart and not chart.member:
            names = [use.get("name") for use in entries(chart.data, "dependencies")]
            if (name := file.member.partition("/")[0]) in names:
                node, path = YamlLines(chart.text).documents[0], ("dependencies", names.index(name), "name")
                return Location(chart.name, find(node, chart.data, path).line, inside)
        return Location(file.name, 1, inside)

    def template(self, name: str) -> ChartFile | None:
        """Returns a template by helm's name for it, in which a subchart has its alias."""
        folder, _, rest = name.partition("templates/")
        return self.files.get(name) or self.files.get(f"{self._folders.get(_subchart_of(folder))}templates/{rest}")

    def field_with(self, keys: _Keys, value: Any, obj: Obj, path: FieldPath) -> Any:
        """Returns what a field of the object becomes when one value is changed."""
        name = ".".join(re.sub(r"([.,=\[\\])", r"\\\1", key) for key in keys)
        # Of helm's options, --set outranks --set-json, and the user may have set this very key with it.
        option = f"--set-json={name}={json.dumps(value)}"
        if isinstance(value, int) or (isinstance(value, str) and re.fullmatch(r"[\w:./\[\]-]*:\w+", value)):
            option = f"--set={name}={value}"
        if option not in self._trials:
            try:
                self._trials[option] = [one for _, one in render(self.chart, self._target, "", [option])]
            except Refusal:
                self._trials[option] = []
        of_its_kind = (one for one in self._trials[option] if dig(one, "kind") == obj["kind"])
        names = name_of(obj), dig(obj, "metadata", "generateName") or name_of(obj)
        same = (one for one in of_its_kind if (name_of(one) or dig(one, "metadata", "generateName")) in names)
        return value_at(next(same, None), path)

    @cached_property
    def _folders(self) -> dict[_Keys, str]:
        return dict(subcharts(self.files))

    @cached_property
    def _layers(self) -> list[tuple[_Keys, Values, ChartFile | None]]:
        """The values in the order in which they override each other, each with its key and its file in the chart."""
        layers: list[tuple[_Keys, Values, ChartFile | None]] = [
            (keys, Values(file.data, file.name, file.text), file)
            for keys, folder in self._folders.items()
            if (file := self.files.get(f"{folder}values.yaml"))
        ]
        layers += [((), values, None) for values in self.chart.values]
        for key, text in re.findall(r"(?:^|,)([\w.-]+)=([^,{]*)", ",".join(self.chart.sets)):
            data = nested(key.split("."), int(text) if text.isdecimal() else text)
            layers.append(((), Values(data, given_by="--set"), None))
        return layers


class TemplateSource(Source):
    """One template of a rendered chart."""

    def __init__(self, chart: RenderedChart, template: str) -> None:
        self._chart, self._template = chart, template

    def locate(self, obj: Obj, path: FieldPath) -> Location:
        return self.locate_line(obj, path, value_at(obj, path))

    def locate_line(self, obj: Obj, path: FieldPath, text: Any) -> Location:
        file = self._chart.template(self._template)
        if not file:
            file = self._chart.files.get("Chart.yaml")
            return Location(file.name if file else self._chart.chart.name, 1)
        lines = YamlLines(file.text)
        line = lines.line_with(f"kind: {obj['kind']}") or 1
        for key in (step for step in path if isinstance(step, str)):
            line = lines.line_with(f"{key}:", line) or line
        is_telling = isinstance(text, str | int) and re.search(r"\d\d", str(text))
        return self._chart.location(file, (is_telling and lines.line_with(str(text), line)) or line)

    def value_behind(self, obj: Obj, path: FieldPath, port: int) -> ChartValue | None:
        other = port + 7 if port < 65000 else port - 7
        for keys, value, inside in islice(self._holding(port, obj), _MOST_TRIES):
            field = self._chart.field_with(keys, with_port(value, port, other), obj, path)
            if re.search(as_port(other), str(field)):
                return self._chart.chart_value(keys, value, inside)
        return None

    def value_to_set(self, obj: Obj, path: FieldPath, value: Any) -> ChartValue | None:
        names = [str(step) for step in path]
        candidates = [
            ((*map(str, keys), *names[position + 1 :]), value)
            for position, name in enumerate(names)
            for keys, _ in fields_in(self._chart.values)
            if name not in ("spec", "template") and str(keys[-1]).lower().endswith(name.lower())
            if all(isinstance(key, str) for key in keys)
        ]
        for keys, wanted in islice(self._likeliest_first(candidates, obj), _MOST_TRIES):
            if isinstance(value, list) and isinstance(now := value_at(self._chart.values, keys), list):
                wanted = [*now, *value]
            if _has(self._chart.field_with(keys, wanted, obj, path), value):
                return self._chart.chart_value(keys, wanted)
        return None

    def _holding(self, port: int, obj: Obj) -> Iterator[tuple[_Keys, Any, FieldPath]]:
        """Yields the values that hold the number. Helm replaces a list whole, so a list counts as one value."""
        values = self._chart.values
        found: dict[_Keys, FieldPath] = {}
        for path, value in fields_in(values):
            if isinstance(value, int | str) and re.search(as_port(port), str(value)):
                length = next((at for at, step in enumerate(path) if isinstance(step, int)), len(path))
                found.setdefault(tuple(map(str, path[:length])), path[length:])
        for keys, inside in self._likeliest_first(list(found.items()), obj):
            yield keys, value_at(values, keys), inside
        # A template may give the number as the default of a value that nothing sets.
        file = self._chart.template(self._template)
        for line in file.text.split("\n") if file else ():
            for name in re.findall(r"\.Values\.([\w.]+)", line) if re.search(as_port(port), line) else ():
                yield (*self._subchart, *name.split(".")), port, ()

    def _likeliest_first(self, candidates: Sequence[tuple[_Keys, Any]], obj: Obj) -> list[tuple[_Keys, Any]]:
        """Sorts values: first those that the template names, and then those whose key is in the object's name."""
        file = self._chart.template(self._template)

        def rank(keys: _Keys) -> tuple[bool, ...]:
            is_inside = keys[: len(self._subchart)] == self._subchart
            is_named = bool(file) and f".Values.{'.'.join(keys[len(self._subchart) :][:2])}" in str(file and file.text)
            return not is_inside, not is_named, keys[0].lower() not in name_of(obj)

        return sorted(candidates, key=lambda candidate: rank(candidate[0]))

    @property
    def _subchart(self) -> _Keys:
        return _subchart_of(self._template)


def _subchart_of(template: str) -> _Keys:
    return tuple(re.findall(r"charts/([^/]+)/", template))


def _has(field: Any, value: Any) -> bool:
    if isinstance(value, list):
        return isinstance(field, list) and all(item in field for item in value)
    return field is not None and bool(merged(field, value) == field)
