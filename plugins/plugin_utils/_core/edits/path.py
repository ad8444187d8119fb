"""Parses and prints the key of an edit, such as `spec.containers[?name=='router'].env[-1]`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ..model.labels import label_text
from ..reading import limits
from ..reading.values import Unusable
from .conditions import fields_read, search, with_text_quoted

NAME_MAPS = frozenset({"labels", "annotations", "nodeSelector", "matchLabels"})
_QUOTED = r""""(?P<double>(?:[^"\\]|\\.)+)"|'(?P<single>[^']+)'"""
_FIELD = re.compile(rf"""{_QUOTED}|(?P<bare>[^\s.\[\]"']+)""")
_BRACKET = re.compile(
    rf"""\[\s*(?:(?P<index>-?[0-9]{{1,9}})|(?P<all>\*)|{_QUOTED}"""
    r"""|\?(?P<filter>(?:[^\[\]'"`]|'[^']*'|"[^"]*"|`[^`]*`|\[[^\[\]]*\])+))\s*\]"""
)
_EQUALITY = re.compile(r"(\w+)\s*==\s*'([^']*)'")
_FIX = 'Write it like spec.template.spec.containers[0].env, and quote a name that holds dots: a."b.c".'


class Filter(NamedTuple):
    """Picks the entries of a list for which a JMESPath condition holds; all of them when it is empty."""

    condition: str

    def holds(self, entry: Any) -> bool:
        # berth's own filters are all of this kind, so only a user's filter needs jmespath.
        if (example := self.example) and "\\" not in self.condition:
            return isinstance(entry, dict) and all(
                entry.get(key) is not None and label_text(entry[key]) == text for key, text in example.items()
            )
        return not self.condition or bool(search(f"[?{self.condition}]", [entry]))

    @property
    def fields(self) -> list[tuple[tuple[str, ...], Any]]:
        """The paths that it reads from an entry, each with the value that it is compared to, or None."""
        if example := self.example:
            return [((key,), text) for key, text in example.items()]
        return list(fields_read(self.condition)) if self.condition else []

    @property
    def example(self) -> dict[str, str] | None:
        """The least entry that it picks, if it is as simple as `name=='router'`."""
        simple = _EQUALITY.fullmatch(self.condition)
        return {simple[1]: simple[2]} if simple else None


Step = str | int | Filter
Path = tuple[Step, ...]


@lru_cache(maxsize=4096)
def parse_path(key: str) -> Path:
    text = key.strip().removeprefix(".")
    if len(text) > limits.KEY_CHARACTERS:
        raise Unusable(f"the key is longer than the limit of {limits.KEY_CHARACTERS:,} characters", _FIX)
    steps: list[Step] = []
    position = 0
    while position < len(text) or not steps:
        if len(steps) >= limits.NESTING:
            raise Unusable(f"the key nests deeper than the limit of {limits.NESTING} levels", _FIX)
        if bracket := _BRACKET.match(text, position):
            steps.append(_bracket_step(bracket))
            position = bracket.end()
            continue
        start = position + 1 if steps else position
        field = _FIELD.match(text, start) if not steps or text[position] == "." else None
        if not field:
            raise Unusable(f"the key {key[:200]!r} cannot be read from character {position + 1}", _FIX)
        if field["bare"] and steps and steps[-1] in NAME_MAPS and _is_one_name(text[start:]):
            return (*steps, text[start:])
        steps.append(field["bare"] or _unquoted(field))
        position = field.end()
    return tuple(steps)


def _is_one_name(rest: str) -> bool:
    # An IngressController's nodeSelector is a full label selector, not a map.
    return not rest.startswith(("matchLabels", "matchExpressions")) and not re.search(r"""[\s\[\]"']|\.$""", rest)


def _unquoted(match: re.Match[str]) -> str:
    return match["single"] or re.sub(r"\\(.)", r"\1", match["double"])


def _bracket_step(bracket: re.Match[str]) -> Step:
    if bracket["index"]:
        return int(bracket["index"])
    if bracket["all"]:
        return Filter("")
    if bracket["filter"]:
        search(f"[?{bracket['filter']}]", [])
        return Filter(with_text_quoted(bracket["filter"].strip()))
    return _unquoted(bracket)


def format_path(path: Sequence[Step]) -> str:
    text = ""
    for depth, step in enumerate(path):
        if isinstance(step, Filter):
            text += f"[?{step.condition}]" if step.condition else "[*]"
        elif isinstance(step, int):
            text += f"[{step}]"
        else:
            takes_the_rest = 0 < depth < len(path) - 1 and path[depth - 1] in NAME_MAPS and _is_one_name(step)
            plain = re.fullmatch(r"""[^\s.\[\]"']+""", step) and not takes_the_rest
            text += "." + (step if plain else '"' + re.sub(r'(["\\])', r"\\\1", step) + '"')
    return text.removeprefix(".")
