"""Keeps credentials that are written in a router's pod out of the inventory."""

from __future__ import annotations

import re
from typing import Any

from ..lifecycle.masking import is_credential

_NAME_MAPS = ("env", "annotations")


class FromVault(str):
    """A reference to a variable that the user has to define."""


def without_credentials(entry: Any, shard: str, variables: list[str]) -> Any:
    """Returns a copy of a shard in which each credential is a reference.

    The names that it refers to go into `variables`.
    """

    def walk(value: Any, name: str) -> Any:
        if isinstance(value, list):
            return [walk(item, _flag(before, item)) for before, item in zip(["", *value], value, strict=False)]
        if isinstance(value, dict):
            return {key: walk(item, _name_of(value, key, name)) for key, item in value.items()}
        if not (isinstance(value, str) and is_credential(name, value)):
            return value
        stem = re.sub(r"\W+", "_", f"vault_{shard}_{name or 'value'}", flags=re.A).lower()
        variables.append(f"{stem}_{len(variables)}" if stem in variables else stem)
        return FromVault(f"{{{{ {variables[-1]} }}}}")

    return walk(entry, "")


def _name_of(holder: dict[str, Any], key: str, holders_name: str) -> str:
    """Returns the name that the value under a key goes by: that of its variable, header or annotation."""
    if key in ("value", "action", "set") and holders_name not in _NAME_MAPS:
        if "action" in holder and "key" in holder:
            field = str(holder["key"]).rpartition(".")[2].strip('"')
            return field if key == "value" and field != "env" else ""
        return str(holder.get("name") or holders_name) if key == "value" or isinstance(holder[key], dict) else ""
    return key if holders_name in _NAME_MAPS or key in _NAME_MAPS else ""


def _flag(before: Any, word: Any) -> str:
    """Returns the flag that a word of a command line is the value of."""
    is_flag = isinstance(before, str) and before.startswith("-") and "=" not in before
    return before.lstrip("-") if is_flag and not str(word).startswith("-") else ""
