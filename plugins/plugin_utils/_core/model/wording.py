"""Small helpers for the sentences in findings."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

MASK = "********"
_SECRET_NAME = re.compile(r"(^|[_.-])(password|passwd|passphrase|token|secret|(api|access|private|secret)_?key)$", re.I)


def is_secret(name: str, value: Any) -> bool:
    """Whether a variable's name or value marks it as a credential."""
    return "PRIVATE KEY-----" in str(value) or bool(_SECRET_NAME.search(name))


def show(value: Any, limit: int = 160) -> str:
    """A user's value on one line, valid as YAML, with credentials masked."""
    text = json.dumps(_masked(value), ensure_ascii=False, default=str)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def _masked(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_masked(item) for item in value]
    if not isinstance(value, dict):
        return MASK if is_secret("", value) else value
    if "value" in value and is_secret(str(value.get("name", "")), value["value"]):
        return {**value, "value": MASK}
    return {
        str(key): MASK if not isinstance(item, dict) and is_secret(str(key), "") else _masked(item)
        for key, item in value.items()
    }


def listed(items: Sequence[Any], limit: int = 6) -> str:
    texts = [str(item) for item in items[:limit]]
    if len(items) > limit:
        return f"{', '.join(texts)} and {len(items) - limit} more"
    return f"{', '.join(texts[:-1])} and {texts[-1]}" if len(texts) > 1 else "".join(texts)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in known}
    found = get_close_matches(word.lower()[:200], by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[found[0]] if found else None
