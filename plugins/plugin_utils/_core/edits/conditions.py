"""Evaluates JMESPath conditions as people mean them.

JMESPath takes "text" for a field's name and never finds 80 equal to '80'. Either slip would pick nothing, or the wrong
entries, without a word.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ..model.labels import label_text
from ..model.libraries import missing
from ..model.wording import nearest
from ..reading.values import Unusable

_SyntaxNode = dict[str, Any]  # of the syntax tree that jmespath makes
_STRINGS = re.compile(
    r"""'(?:[^'\\]|\\.)*'|`[^`]*`|(?P<lead>(?:[=!<>]=|[<>,])\s*)"(?P<text>[^"\\']*)"(?!\s*[.\[:])|"(?:[^"\\]|\\.)*\""""
)
_SAME_SUBJECT = ("comparator", "and_expression", "or_expression", "not_expression", "function_expression")


def with_text_quoted(expression: str) -> str:
    """Turns double quotes into single ones where a value belongs."""
    return _STRINGS.sub(lambda found: f"{found['lead']}'{found['text']}'" if found["lead"] else found[0], expression)


def search(expression: str, value: Any) -> Any:
    """Evaluates a JMESPath expression on a value. Raises Unusable when the expression is faulty."""
    try:
        return _compiled(expression).search(value)
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        # A type error quotes the value that it met, which may be a secret.
        detail = "a function got a value of the wrong type" if "invalid type" in str(error) else str(error)
        cause = f"{expression[:200]} is not usable as JMESPath: {detail.splitlines()[0].rstrip(':')}"
        raise Unusable(cause, "Write a condition such as name=='router'; numbers go in backticks.") from None


@lru_cache(maxsize=256)
def _compiled(expression: str) -> Any:
    try:
        from jmespath.parser import ParsedResult, Parser
    except ImportError:
        raise Unusable(*missing("jmespath")) from None

    return ParsedResult(expression, _lenient(Parser().parse(with_text_quoted(expression)).parsed))


def _lenient(node: Any) -> Any:
    """Returns a copy of the tree in which a value compares with its own spelling in another type."""
    if not isinstance(node, dict):
        return node
    children = [_lenient(child) for child in node["children"]]
    stated = [child["value"] for child in children if node["type"] == "comparator" and child["type"] == "literal"]
    if len(stated) == 1 and isinstance(stated[0], str | int):
        is_equality = node["value"] in ("eq", "ne")
        if is_equality or label_text(stated[0]).isdecimal():
            function = "to_string" if is_equality else "to_number"
            children = [{"type": "function_expression", "value": function, "children": [side]} for side in children]
    return {**node, "children": children}


def fields_read(condition: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yields each path that a condition reads from its entry, with the value it is compared to, or None."""
    return _fields(_compiled(condition).parsed, None)


def _fields(node: _SyntaxNode, stated: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    children = node["children"]
    if node["type"] == "comparator":
        sides = (inner for side in children for inner in (side, *side["children"]))
        stated = next((side["value"] for side in sides if side["type"] == "literal"), None)
    if node["type"] == "field":
        yield (node["value"],), stated
    elif node["type"] == "subexpression" and all(child["type"] == "field" for child in children):
        yield tuple(child["value"] for child in children), stated
    elif node["type"] in _SAME_SUBJECT:
        for child in children:
            yield from _fields(child, stated)
    elif children and node["type"] != "expref":
        yield from _fields(children[0], None)


def no_such_field(name: str, near: str | None) -> Unusable:
    fix = f"Write {near}." if near else f"If it is text, put it in single quotes: '{name}'."
    return Unusable(f"its filter reads the field {name}, which the entries do not have", fix)


def require_no_slip(fields: list[tuple[tuple[str, ...], Any]], entries: list[Any]) -> None:
    """Raises Unusable when a filter reads a field that no entry has, and that looks like a slip.

    With no schema to ask, that is a field that is nearly one of the entries' own, or is one of their values.
    """
    there = [entry for entry in entries if isinstance(entry, dict)]
    known = {str(key) for entry in there for key in entry}
    texts = [item for entry in entries for item in (entry.values() if isinstance(entry, dict) else [entry])]
    for (name, *_), stated in fields:
        near = nearest(name, known, cutoff=0.75)
        if name not in known and (near or (stated is None and name in texts)):
            raise no_such_field(name, None if name in texts else near)
