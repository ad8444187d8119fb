"""Finds the line on which a value is written. Only findings need lines, so a file is parsed for them on demand."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import yaml

from ..model.objects import Obj, dig, name_of
from ..model.source import FieldPath, Location, Source, value_at
from .yaml_text import YamlError, load_documents, without_marks


class Match(NamedTuple):
    """How far a path could be followed in a YAML file, and to which line."""

    is_exact: bool  # the whole path is written there, with that value
    depth: int  # how many steps of the path are written there
    line: int


class YamlLines:
    """A YAML text, parsed on demand for the lines of its values."""

    def __init__(self, text: str) -> None:
        self._text = without_marks(text)

    @cached_property
    def documents(self) -> list[yaml.Node]:
        try:
            load_documents(self._text, doubts=[])  # it enforces the limits, which PyYAML's composer lacks
            return list(yaml.compose_all(self._text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
        except (YamlError, yaml.YAMLError):
            return []

    @cached_property
    def objects(self) -> dict[str, list[yaml.Node]]:
        """The Kubernetes objects by name, those inside Lists too."""
        found: dict[str, list[yaml.Node]] = {}
        for node in (node for document in self.documents for node in _objects_in(document)):
            found.setdefault(_name_at(node), []).append(node)
        return found

    def line_with(self, text: str, start: int = 1) -> int | None:
        """Returns the first line from `start` that has this text as a whole word, outside a comment."""
        word = re.compile(rf"(?<![\w.]){re.escape(text)}(?!\w)")
        lines = enumerate(self._text.split("\n")[start - 1 :], start)
        return next((number for number, line in lines if word.search(line.partition("#")[0])), None)


class FileSource(Source):
    """One document of a YAML or JSON file."""

    def __init__(self, name: str, lines: YamlLines, first_line: int) -> None:
        self._name, self._lines, self._first_line = name, lines, first_line

    def locate(self, obj: Obj, path: FieldPath) -> Location:
        objects = self._lines.objects
        for node in objects.get(name_of(obj)) or objects.get(str(dig(obj, "metadata", "generateName")), []):
            if node.start_mark.line + 1 >= self._first_line and text_at(node, "kind") in ("", obj["kind"]):
                return Location(self._name, find(node, obj, path).line)
        return Location(self._name, self._first_line)

    def locate_line(self, obj: Obj, path: FieldPath, text: str) -> Location:
        start = self.locate(obj, path).line
        return Location(self._name, self._lines.line_with(text, start) or start)


def find(node: yaml.Node, value: Any, path: FieldPath) -> Match:
    """Follows a path of `value` through the YAML that it came from, in which list entries may have other positions."""
    here = Match(False, 0, node.start_mark.line + 1)
    if not path:
        return here._replace(is_exact=not isinstance(node, yaml.ScalarNode) or _same(node.value, value))
    step, below = path[0], value_at(value, path[:1])
    if isinstance(step, str):
        key, child = _entry(node, step)
        if key is None or child is None:
            return here
        found = find(child, below, path[1:])
        stays_at_key = not found.depth and not isinstance(child, yaml.ScalarNode)
        return Match(found.is_exact, found.depth + 1, key.start_mark.line + 1 if stays_at_key else found.line)
    items = node.value if isinstance(node, yaml.SequenceNode) else []
    name = str(below.get("name") or "") if isinstance(below, dict) else ""
    in_order = [*items[step : step + 1], *items]
    matches = [find(item, below, path[1:]) for item in in_order if text_at(item, "name") in ("", name)]
    best = max(matches, key=lambda match: match[:2], default=None)
    return best._replace(depth=best.depth + 1) if best else here


def text_at(node: yaml.Node | None, *keys: str) -> str:
    """Returns the text at a path of keys below a YAML node, or empty text."""
    for key in keys:
        node = _entry(node, key)[1]
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""


def _same(text: str, value: Any) -> bool:
    return text.lower() == str(value).lower()


def _entry(node: yaml.Node | None, name: str) -> tuple[yaml.Node | None, yaml.Node | None]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    for key, child in reversed(pairs):
        if key.value == name:
            return key, child
    for child in (child for key, child in pairs if key.value == "<<"):
        for other in child.value if isinstance(child, yaml.SequenceNode) else [child]:
            if (found := _entry(other, name))[0]:
                return found
    return None, None


def _objects_in(node: yaml.Node) -> Iterator[yaml.Node]:
    items = _entry(node, "items")[1] if text_at(node, "kind").endswith("List") else node
    if isinstance(items, yaml.SequenceNode):
        for item in items.value:
            yield from _objects_in(item)
    elif _name_at(node):
        yield node


def _name_at(node: yaml.Node) -> str:
    return text_at(node, "metadata", "name") or text_at(node, "metadata", "generateName")
