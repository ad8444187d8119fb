"""Reads a dictionary key by key, so that every fault in it is reported in one run."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, TypeVar

from ..model.findings import Finding, Severity
from ..model.wording import nearest
from . import values
from .values import Unusable

_T = TypeVar("_T")
_D = TypeVar("_D")


class Fields:
    """A dictionary of the user's input. Each read reports a bad value as a finding, and goes on with a default."""

    def __init__(self, given: Mapping[str, Any], where: str, findings: list[Finding]) -> None:
        self.given = given
        self.where = where
        self.findings = findings
        self.faulty: set[str] = set()
        self.spellings: dict[str, str] = {}  # a key's main name -> the alias that the user wrote

    def place(self, key: str) -> str:
        """Returns a key's place in the input, for a message."""
        key = self.spellings.get(key, key)
        return f"{self.where}.{key}" if self.where and key else self.where or key

    def has(self, key: str) -> bool:
        """Tells whether a key is set.

        Empty means unset, as `name=` in an INI file and `default(None)` in Jinja are meant.
        """
        return not values.is_unset(self.given.get(key))

    def first(self, *keys: str) -> str:
        """Returns the first of several names for one setting that is set, else the first."""
        return next((key for key in keys if self.has(key)), keys[0])

    def report(self, key: str, cause: str, fix: str, severity: Severity = "error") -> None:
        self.findings.append(Finding("input", severity, self.place(key), cause, fix))
        if severity == "error":
            self.faulty.add(key.partition("[")[0])

    def parse(self, key: str, value: Any, parser: Callable[[Any], _T], default: _D) -> _T | _D:
        """Returns what the parser makes of a value.

        If that is Unusable, it reports the fault and returns the default.
        """
        try:
            # An Unusable stands in for a variable that Ansible could not evaluate.
            if isinstance(value, Unusable):
                raise value
            return parser(value)
        except Unusable as fault:
            self.report(key, fault.cause, fault.fix)
            return default

    def get(self, key: str, parser: Callable[[Any], _T], default: _D) -> _T | _D:
        """Returns the parsed value of a key, or the default if it is unset or bad."""
        return self.parse(key, self.given[key], parser, default) if self.has(key) else default

    def require(self, key: str, parser: Callable[[Any], _T], default: _D, example: str) -> _T | _D:
        """Reads a key as `get` does, and reports it when it is missing."""
        if not self.has(key):
            self.report(key, "it is missing", f"Add it, such as:\n  {key}: {example}")
        return self.get(key, parser, default)

    def each(
        self, key: str, parser: Callable[[Any], _T | None], split: Callable[[Any], list[Any]] = values.items
    ) -> list[_T]:
        """Returns the usable items of a list."""
        parsed = (
            self.parse(f"{key}[{position}]", item, parser, None)
            for position, item in enumerate(self.get(key, split, []))
        )
        return [item for item in parsed if item is not None]

    def child(self, key: str, value: Any) -> Fields | None:
        """Returns the Fields of a nested dictionary, or None after reporting that the value is no dictionary."""
        given = self.parse(key, value, values.dictionary, None)
        return None if given is None else Fields(given, self.place(key), self.findings)

    def children(self, key: str, limit: int | None = None) -> Iterator[Fields]:
        """Yields the dictionaries of a list."""
        found = self.get(key, values.items, [])
        if limit and len(found) > limit:
            self.report(key, f"it has {len(found):,} entries, and the limit is {limit:,}", "Split it up.")
            return
        for position, item in enumerate(found):
            if child := self.child(f"{key}[{position}]", item):
                yield child

    def reject_unknown(self, known: Collection[str]) -> None:
        """Reports each key that is not known.

        A misspelt key is an error, since its default would be used. Any other may be the user's own note.
        """
        for key in map(values.verbatim, self.given):
            if key in known:
                continue
            if near := nearest(key, known, cutoff=0.7):
                self.report(key, f"this key is unknown; the nearest is {near}", f"Rename it to {near}, or remove it.")
            else:
                fix = f"Remove it. The keys are: {', '.join(sorted(known))}."
                self.report(key, "this key is unknown and has no effect", fix, "warning")
