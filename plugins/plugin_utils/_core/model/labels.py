"""Label selectors: their text form, their object form and what they match."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .objects import Obj, entries, mapping

_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"
LABEL_KEY = re.compile(rf"(?:[a-z0-9](?:[a-z0-9.-]{{0,251}}[a-z0-9])?/)?{_NAME}")
LABEL_VALUE = re.compile(rf"(?:{_NAME})?")
_WHOLE = re.compile(r"-?[0-9]{1,19}")
_TERM = re.compile(
    r"\s*(?:!\s*(?P<absent>[^\s,=!()]+)|(?P<key>[^\s,=!()]+)"
    r"(?:\s*(?P<sign>==?|!=)\s*(?!\s)(?P<value>[^\s,=!()]*)"  # (?!\s): or a run of spaces costs its square
    r"|\s+(?P<word>in|notin)\s*\((?P<values>[^()]*)\))?)\s*(?:,|\Z)"
)


class Requirement(NamedTuple):
    """One requirement of a label selector."""

    key: str
    operator: str  # In, NotIn, Exists, DoesNotExist, Gt or Lt
    values: tuple[str, ...] = ()

    def admits(self, value: str | None) -> bool:
        """Tells whether a label with this value meets it. None stands for no label."""
        if self.operator in ("In", "NotIn"):
            return (value in self.values) == (self.operator == "In")
        if self.operator in ("Exists", "DoesNotExist"):
            return (value is not None) == (self.operator == "Exists")
        try:
            difference = int(value or "") - int(self.values[0])
        except (ValueError, IndexError):
            return False
        return (self.operator == "Gt" and difference > 0) or (self.operator == "Lt" and difference < 0)

    @property
    def is_equality(self) -> bool:
        return self.operator == "In" and len(self.values) == 1

    def as_expression(self) -> Obj:
        return {"key": self.key, "operator": self.operator, **({"values": list(self.values)} if self.values else {})}

    def __str__(self) -> str:
        if not self.values:
            return self.key if self.operator == "Exists" else f"!{self.key}"
        if len(self.values) == 1:
            sign = {"In": "=", "NotIn": "!=", "Gt": ">", "Lt": "<"}.get(self.operator, f" {self.operator} ")
            return f"{self.key}{sign}{self.values[0]}"
        return f"{self.key} {self.operator.lower()} ({','.join(self.values)})"


Selector = tuple[Requirement, ...]


def parse_selector(text: str) -> Selector:
    """Reads kubectl's syntax. Raises ValueError with the cause."""
    found, position, text = [], 0, text.strip()
    while position < len(text):
        term = _TERM.match(text, position)
        if not term:
            raise ValueError(f"it cannot be read from character {position + 1}")
        position = term.end()
        if term["absent"]:
            found.append(Requirement(term["absent"], "DoesNotExist"))
        elif term["sign"]:
            found.append(Requirement(term["key"], "NotIn" if term["sign"] == "!=" else "In", (term["value"],)))
        elif term["word"]:
            values = tuple(value.strip() for value in term["values"].split(","))
            found.append(Requirement(term["key"], "In" if term["word"] == "in" else "NotIn", values))
        else:
            found.append(Requirement(term["key"], "Exists"))
    return validated(found)


def validated(requirements: Iterable[Requirement]) -> Selector:
    """Returns the requirements as a selector. Raises ValueError for a bad label name or value."""
    selector = tuple(requirements)
    for requirement in selector:
        if not LABEL_KEY.fullmatch(requirement.key):
            raise ValueError(f"{requirement.key!r} is not a label name")
        for value in requirement.values:
            if not LABEL_VALUE.fullmatch(value):
                raise ValueError(f"{value!r} is not a label value")
    return selector


def label_text(value: Any) -> str:
    """Spells a YAML scalar as Kubernetes would have it in a label: true, 80, or empty text for null."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def equalities(labels: Mapping[str, Any]) -> Selector:
    """Returns the selector that asks for each of these labels."""
    return tuple(Requirement(str(key), "In", (label_text(value),)) for key, value in labels.items())


def expressions(holder: Any, field: str = "matchExpressions") -> Selector:
    """Reads a list of match expressions as a selector."""
    return tuple(
        Requirement(
            str(entry.get("key")),
            str(entry.get("operator")),
            tuple(map(label_text, entry["values"])) if isinstance(entry.get("values"), list) else (),
        )
        for entry in entries(holder, field)
    )


def from_object(selector: Any) -> Selector:
    return equalities(mapping(selector, "matchLabels")) + expressions(selector)


def as_object(selector: Selector) -> Obj:
    labels: Obj = {}
    rest = []
    for requirement in selector:
        if requirement.is_equality and requirement.key not in labels:
            labels[requirement.key] = requirement.values[0]
        else:
            rest.append(requirement.as_expression())
    return {name: part for name, part in (("matchLabels", labels), ("matchExpressions", rest)) if part}


def as_text(selector: Selector) -> str:
    return ",".join(map(str, selector))


def matches(selector: Selector, labels: Mapping[str, str]) -> bool:
    return all(requirement.admits(labels.get(requirement.key)) for requirement in selector)


def satisfiable(selector: Selector) -> bool:
    """Tells whether any set of labels matches."""
    for key in {requirement.key for requirement in selector}:
        on_key = [requirement for requirement in selector if requirement.key == key]
        values = [value for requirement in on_key for value in requirement.values]
        beside = [str(int(value) + step) for value in values if _WHOLE.fullmatch(value) for step in (-1, 1)]
        if not any(all(r.admits(value) for r in on_key) for value in (None, "\0other", *values, *beside)):
            return False
    return True


def text_labels(labels: Obj) -> dict[str, str]:
    """Returns the labels with every key and value as text."""
    if all(type(value) is str for value in labels.values()):
        return labels
    return {str(key): label_text(value) for key, value in labels.items()}
