"""Small helpers for the sentences in findings."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

MASK = "********"
_NAMES_WIDTH = 90
_SECRET_NAME = re.compile(r"(^|[_.-])(password|passwd|passphrase|token|secret|(api|access|private|secret)_?key)$", re.I)
_SECRET_SETTING = re.compile(r"((?:password|passwd|passphrase|token|secret)=)\S+", re.I)
_OPTION = r"--?(?:[\w.-]*[._-])?(?:password|passwd|passphrase|token|api[-_]?key|client[-_]secret)"
_WHOLE_OPTION = re.compile(rf"{_OPTION}(?:=(.*))?", re.I | re.S)
_OPTION_IN_A_SCRIPT = re.compile(rf"""(?<!\S){_OPTION}=(?:'([^']+)'|"([^"]+)"|([^\s;&|]+))""", re.I)


def passwords_in(words: Sequence[Any]) -> list[str]:
    """Returns the values of options such as `--password=X` or `--api-token X` on a command line."""
    found = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        text = str(word)
        if whole := _WHOLE_OPTION.fullmatch(text):
            found.append(whole[1] if whole[1] is not None else "" if str(following).startswith("-") else str(following))
        else:
            found += ("".join(parts) for parts in _OPTION_IN_A_SCRIPT.findall(text))
    # A path, a switch or a reference holds no password.
    return [value for value in found if not re.match(r"$|/|\$[({A-Za-z_]|.*\$\(|(true|false)$", value, re.I)]


def is_secret(name: str, value: Any) -> bool:
    """Tells whether a variable's name or value marks it as a credential."""
    return "PRIVATE KEY-----" in str(value) or _is_secret_name(name)


@lru_cache(maxsize=4096)
def _is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def guards_secret(holder: dict[str, Any], key: str) -> bool:
    """Tells whether what stands under this key of a mapping is a credential."""
    if holder.get("kind") == "Secret":
        return key in ("data", "stringData")
    return _is_secret_name(str(holder.get("name", "")) if key == "value" else key)


def show(value: Any, limit: int = 160) -> str:
    """Returns a user's value on one line, valid as YAML, with credentials masked."""
    text = json.dumps(_masked(value), ensure_ascii=False, default=str)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def _masked(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_masked(item) for item in value]
    if not isinstance(value, dict):
        if is_secret("", value):
            return MASK
        return _SECRET_SETTING.sub(rf"\1{MASK}", value) if isinstance(value, str) else value
    return {
        # A volume's `secret` is a mapping that only names one.
        str(key): MASK
        if guards_secret(value, str(key)) and not (key == "secret" and isinstance(item, dict))
        else _masked(item)
        for key, item in value.items()
    }


def some_nodes(names: Sequence[str], limit: int = 6) -> str:
    """Joins nodes' names for a sentence, and fewer of them where they are long, as a cloud's are."""
    return listed(names, max(1, min(limit, _NAMES_WIDTH // max(map(len, names[:limit]), default=1))))


def listed(items: Sequence[Any], limit: int = 6) -> str:
    """Joins items for a sentence, as in `a, b and 3 more`."""
    texts = [str(item) for item in items[:limit]]
    if len(items) > limit:
        return f"{', '.join(texts)} and {len(items) - limit} more"
    return f"{', '.join(texts[:-1])} and {texts[-1]}" if len(texts) > 1 else "".join(texts)


def counted(number: int, noun: str) -> str:
    """Writes a number with its noun, as in `1 node` or `2 nodes`."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Returns the known word that is spelled most like this one, if any is close."""
    by_lower_case = {name.lower(): name for name in known}
    found = get_close_matches(word.lower()[:200], by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[found[0]] if found else None
