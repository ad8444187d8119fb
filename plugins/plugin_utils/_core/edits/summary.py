"""Says in words what an edit did. Only short numbers and switches are quoted: any other text may be a secret."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..model.labels import label_text
from ..model.wording import guards_secret, listed
from .identity import differing, identifies, label, same_entry

UNCHANGED = "already so"
_HARMLESS = re.compile(r"true|false|(?:[0-9.]{7,15}:)?[0-9]{1,5}(?:%|m?s|m|[KMGT]i?)?")


def summary(changes: Iterable[tuple[Any, Any]]) -> str:
    phrases = dict.fromkeys(phrase for before, after in changes for phrase in _phrases("", before, after))
    return listed(list(phrases), 4) or UNCHANGED


def _phrases(name: str, before: Any, after: Any, secret: bool = False) -> Iterator[str]:
    if isinstance(after, dict) and after and (before is None or isinstance(before, dict)):
        before = before or {}
        for key in [key for key in before | after if before.get(key) is not after.get(key)]:
            hidden = secret or guards_secret(before, str(key)) or guards_secret(after, str(key))
            yield from _phrases(name if key == "value" else str(key), before.get(key), after.get(key), hidden)
    elif before == after:
        return
    elif isinstance(after, list) and (before is None or isinstance(before, list)):
        yield from list(_list_phrases(name, before or [], after)) or [f"changed {name}"]
    elif after is None:
        yield f"removed {name}"
    elif secret or not _HARMLESS.fullmatch(label_text(after)):
        yield f"{'set' if before is None else 'changed'} {name}"
    else:
        was = f" (was {label_text(before)})" if _HARMLESS.fullmatch(label_text(before)) else ""
        yield f"set {name} to {label_text(after)}{was}"


def _list_phrases(name: str, before: list[Any], after: list[Any]) -> Iterator[str]:
    gone, come = differing(before, after)
    for entry in come:
        twin = next((other for other in gone if same_entry(name, entry, other)), None)
        if twin is None:
            yield f"added {_called(name, entry)} to {name}"
        else:
            gone.remove(twin)
            yield from _phrases(_called(name, entry), twin, entry)
    yield from (f"removed {_called(name, entry)} from {name}" for entry in gone)


def _called(name: str, entry: Any) -> str:
    return str(label(name, entry)) if identifies(name, entry) else "an entry"
