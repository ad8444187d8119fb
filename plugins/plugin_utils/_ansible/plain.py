"""Ansible's values as built-in ones. Its own are lazy, tagged or encrypted, depending on its version."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from typing import Any

from .._core.reading import limits
from .._core.reading.values import Unusable
from .internals import is_omit, is_vaulted

OMITTED = object()
_EXACT = (int, float, bool, type(None))
_MAPPINGS = (dict, Mapping)
_text = str.__str__  # str() would keep the subclass of a tagged or unsafe text


def is_template(value: Any) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value or "{#" in value)


def leaves(value: Any) -> Iterator[Any]:
    """Yields the single values in a variable, as they are written. A list or dictionary is visited once."""
    seen, waiting = set(), [value]
    while waiting:
        value = waiting.pop()
        if not isinstance(value, dict | list):
            yield value
        elif id(value) not in seen:
            seen.add(id(value))
            # dict.values and list.__iter__ leave lazy values unevaluated.
            waiting += dict.values(value) if isinstance(value, dict) else list.__iter__(value)


class Converter:
    """Turns Ansible's values into built-in ones.

    `render` evaluates a template at a place. Without it, templates are text.
    """

    def __init__(self, render: Callable[[str, str], Any] | None = None) -> None:
        self._render = render
        self._left = limits.VARIABLE_VALUES

    def convert(self, value: Any, place: str, depth: int = 0, *, rendered: bool = False) -> Any:
        self._left -= 1
        if self._left < 0:
            raise Unusable(f"it has more than the limit of {limits.VARIABLE_VALUES:,} values", "Split it up.")
        if depth > limits.NESTING:
            raise Unusable(f"it is nested deeper than the limit of {limits.NESTING}", "Remove the loop or the nesting.")
        if isinstance(value, str):
            if self._render and not rendered and is_template(value):
                return self.convert(self._render(value, place), place, depth, rendered=True)
            return OMITTED if is_omit(value) else _text(value)
        if isinstance(value, _MAPPINGS):
            converted = {}
            for key, item in value.items():
                name = _text(key) if isinstance(key, str) else _scalar(key)
                if (item := self.convert(item, f"{place}.{name}", depth + 1, rendered=rendered)) is not OMITTED:
                    converted[name] = item
            return converted
        if value is OMITTED or is_omit(value):
            return OMITTED
        if isinstance(value, Iterable) and not isinstance(value, bytes) and not is_vaulted(value):
            ordered = sorted(value, key=str) if isinstance(value, set | frozenset) else value
            items = (
                self.convert(item, f"{place}[{at}]", depth + 1, rendered=rendered) for at, item in enumerate(ordered)
            )
            return [item for item in items if item is not OMITTED]
        return _scalar(value)


def plain(value: Any) -> Any:
    return Converter().convert(value, "")


def _scalar(value: Any) -> Any:
    if type(value) in _EXACT:
        return value
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, bytes):
        return bytes.decode(value, "utf-8", "replace")
    if isinstance(value, date):
        return value.isoformat()
    return _text(str(value))
