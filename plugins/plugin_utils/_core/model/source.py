"""Where someone else's object is written: in a file, a kustomize folder or a Helm chart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .objects import Obj

FieldPath = tuple[str | int, ...]


class Location(NamedTuple):
    file: str
    line: int
    packed: str = ""  # the place inside an archive, which no editor opens; `file` is then what brings the archive in

    def __str__(self) -> str:
        return self.packed or f"{self.file}:{self.line}"


class ChartValue(NamedTuple):
    """A value of a Helm chart, with where it is set."""

    keys: tuple[str, ...]
    value: Any
    location: Location | None  # where it is set now, unless that is in no file
    given_by: str = ""  # else what sets it, which would outrank a values file


class Source:
    """Where an object is written, and which chart values lie behind its fields."""

    def locate(self, obj: Obj, path: FieldPath) -> Location:
        """Returns the line of a field of the object, or the nearest line above it that is written."""
        raise NotImplementedError

    def locate_line(self, obj: Obj, path: FieldPath, text: str) -> Location:
        """Returns the line that has this text, of a field that spans several; else as `locate` does."""
        return self.locate(obj, path)

    def value_behind(self, obj: Obj, path: FieldPath, port: int) -> ChartValue | None:
        """Returns the chart value from which a field takes this port number."""
        return None

    def value_to_set(self, obj: Obj, path: FieldPath, value: Any) -> ChartValue | None:
        """Returns the chart value that would give a field this value, or add these entries to a list."""
        return None


class Written(NamedTuple):
    """A workload among the objects of its entry, with the source of each. An inline object has none."""

    objects: Sequence[Obj]
    sources: Sequence[Source | None]
    position: int

    @property
    def source(self) -> Source | None:
        return self.sources[self.position]


def value_at(value: Any, path: FieldPath) -> Any:
    """Returns the value at a path of keys and indexes, or None where the path ends early."""
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def field_text(path: FieldPath) -> str:
    """Writes a path for a message, such as `spec.containers[0].args`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def fields_in(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Yields every value below this one with its path, each parent before its children."""
    children: Any = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in children:
        yield (*path, step), child
        yield from fields_in(child, (*path, step))


def nested(keys: Sequence[str], value: Any) -> Any:
    """Wraps a value in mappings, so that the keys lead to it."""
    for key in reversed(keys):
        value = {key: value}
    return value


def merged(base: Any, over: Any) -> Any:
    """Merges as Helm merges values: maps key by key, and anything else replaces."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: merged(base.get(key), value) for key, value in over.items()}
