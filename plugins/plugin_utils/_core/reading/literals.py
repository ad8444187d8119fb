"""Parses lists and dictionaries that arrive as text: JSON, Python or YAML, perhaps in quotes."""

from __future__ import annotations

import ast
import json
import re
import warnings
from typing import Any

from . import limits
from .yaml_text import TOO_DEEP, YamlError, load_documents

_NAMES = {"true": True, "false": False, "null": None}
_QUOTED = re.compile(r"""(['"])(?P<inner>.*)\1(\s+[#;][^'"]*)?""", re.S)


class LiteralError(ValueError):
    """Text that cannot be read as a list or dictionary. The cause never quotes the text, which may hold a password."""


def parse_literal(text: str) -> Any:
    if len(text) > limits.TEXT_CHARACTERS:
        raise LiteralError(f"it is longer than the limit of {limits.TEXT_CHARACTERS:,} characters")
    text = text.strip()
    if quoted := _QUOTED.fullmatch(text):
        inner = _read(text, quiet=True)
        text = (inner if isinstance(inner, str) else quoted["inner"]).strip()
    value = _read(text, quiet=False)
    _check_depth(value)
    _check_writable(value)
    return value


def _read(text: str, *, quiet: bool) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_unique, parse_constant=str)
    except LiteralError:
        raise
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a backslash that Python does not know as an escape
            return _evaluate(ast.parse(text, mode="eval").body)
    except LiteralError:
        raise
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    try:
        documents = load_documents(text)
    except YamlError as error:
        if quiet:
            return None
        if "limit" in error.cause:
            raise LiteralError(error.cause) from None
        if text.count("[") + text.count("{") > text.count("]") + text.count("}"):
            raise LiteralError("the value is cut short: it ends before its closing bracket") from None
        raise LiteralError(f"it is neither JSON, a Python literal nor YAML: {error.cause}") from None
    if len(documents) > 1:
        raise LiteralError("it holds several YAML documents")
    return documents[0][1] if documents else None


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.NESTING):
        inside = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [item for items in inside for item in items if isinstance(item, dict | list)]
        if not level:
            return
    raise LiteralError(TOO_DEEP)


def _check_writable(value: Any) -> None:
    """Raises LiteralError for what JSON and Python can spell, but no manifest can hold."""
    try:
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except UnicodeError:
        raise LiteralError("it holds a character that is not Unicode") from None
    except ValueError:
        raise LiteralError("it holds a number that is too large") from None


def _unique(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if str(key) in found:
            raise LiteralError(f"the key {key!r} is a duplicate")
        found[str(key)] = value
    return found


def _evaluate(node: ast.expr | None) -> Any:
    if isinstance(node, ast.List | ast.Tuple):
        return [_evaluate(item) for item in node.elts]
    if isinstance(node, ast.Dict):
        return _unique([(_evaluate(key), _evaluate(item)) for key, item in zip(node.keys, node.values, strict=True)])
    if isinstance(node, ast.Name) and node.id in _NAMES:
        return _NAMES[node.id]
    if isinstance(node, ast.Constant | ast.UnaryOp):
        value = ast.literal_eval(node)
        if isinstance(value, str | float | None) or (isinstance(value, int) and value.bit_length() <= 64):
            return value
    raise ValueError("not a literal")
