"""Finds the secret texts in variables: vaulted ones, those named like a secret, and what templates make of them."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from enum import IntEnum
from typing import Any
from urllib.parse import quote

from .._core.model.wording import is_secret
from .._core.reading import limits
from .._core.render.secrets import SHORTEST_SECRET
from .internals import is_vaulted, was_vaulted
from .plain import is_template, leaves, plain
from .variables import EXPRESSION, NAME, NOT_THE_USERS, Evaluator

_STEP = re.compile(r"""\.(\w+)|\[\s*['"]?([\w.-]+)['"]?\s*]""")
_REFERENCE = re.compile(rf"(?<![\w.])([A-Za-z_]\w*)((?:{_STEP.pattern})*)")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_SECRET_LOOKUP = re.compile(
    r"""\b(lookup|query|q)\(\s*['"][\w.]*(password|vault|secret|keyring|lastpass|bitwarden|sops)|\|\s*[\w.]*unvault"""
)
_SHORTEST_KNOWN = 4


class Secrecy(IntEnum):
    """How a value is related to a secret."""

    NONE = 0
    INSIDE = 1  # a list or dictionary that holds a secret
    TEXT = 2  # a secret, or a text that holds one as it is
    DERIVED = 3  # a text that was computed from one


class SecretFinder:
    """Collects the secret texts in the variables that it visits."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._variables = evaluator, evaluator.variables
        self._seen: dict[tuple[int, bool], tuple[Any, Secrecy]] = {}
        self._clear: set[str] = set()  # texts that are written in the open
        self._clear_templates: list[str] = []
        self.found: set[str] = set()

    def visit(self, value: Any, secret: bool = False, depth: int = 0) -> Secrecy:
        """Follows the variables that a value refers to. `secret` says that it stands under a secret's name."""
        key = id(value), secret
        if key not in self._seen and depth <= limits.NESTING:
            self._seen[key] = value, Secrecy.NONE  # ends a loop, and keeps the id in use
            self._seen[key] = value, self._examine(value, secret, depth + 1)
        return self._seen[key][1] if key in self._seen else Secrecy.NONE

    def _examine(self, value: Any, secret: bool, depth: int) -> Secrecy:
        if isinstance(value, dict | list):
            children = _children(value)
            inside = [self.visit(item, secret or _is_secret_key(key), depth) for key, item in children]
            self._clear.update([str(key) for key, _ in children])
            return Secrecy.INSIDE if any(inside) else Secrecy.NONE
        if is_vaulted(value) or was_vaulted(value):
            return self._keep(value)
        if is_template(value):
            secrecy = self._examine_template(value, depth)
            return max(secrecy, self._keep(value)) if secret else secrecy
        if secret and isinstance(value, str | int) and not isinstance(value, bool):
            return self._keep(value)
        if isinstance(value, str | int | float):
            self._clear.add(str(value))
        return Secrecy.NONE

    def _examine_template(self, template: str, depth: int) -> Secrecy:
        used, computes = Secrecy.NONE, False
        for expression in EXPRESSION.findall(template):
            secrecy = max(self._references(expression, depth), default=Secrecy.NONE)
            used = max(used, secrecy)
            is_bare = _REFERENCE.fullmatch(expression.strip(" -\n"))
            computes |= secrecy == Secrecy.DERIVED or bool(secrecy and not is_bare)
            self._clear.update(single or double for single, double in _QUOTED.findall(expression))
        self._clear.update(EXPRESSION.split(template)[::2])
        if not used:
            self._clear_templates.append(template)
            return Secrecy.NONE
        results = self._evaluator.results_of(template)
        is_text = not any(isinstance(result, dict | list) for result in results)
        # Lists that are joined or filtered keep their texts as they are.
        if computes and (is_text or used > Secrecy.INSIDE):
            for text in leaves(results):
                if isinstance(text, str):
                    self._keep_derived(text, template)
        return Secrecy.INSIDE if not is_text else Secrecy.DERIVED if computes else Secrecy.TEXT

    def _references(self, expression: str, depth: int) -> Iterator[Secrecy]:
        if _SECRET_LOOKUP.search(expression):
            yield Secrecy.TEXT
        for name in NAME.findall(expression):
            if name in self._variables and name not in NOT_THE_USERS:
                whole = self.visit(self._variables[name], _names_a_secret(name), depth)
                if "vars" in expression:  # as in hostvars[host].name
                    yield whole
        for name, steps, *_ in _REFERENCE.findall(expression):
            if name in self._variables and name not in NOT_THE_USERS:
                # `settings.domain` is no secret just because `settings.password` is.
                value, secret = self._variables[name], _names_a_secret(name)
                for step in (dotted or bracketed for dotted, bracketed in _STEP.findall(steps)):
                    children = {str(key): item for key, item in _children(value)}
                    if step not in children:
                        break
                    value, secret = children[step], secret or _is_secret_key(step)
                yield self.visit(value, secret, depth)

    def _keep(self, value: Any) -> Secrecy:
        for result in self._evaluator.results_of(value):
            if isinstance(result, str | int) and (text := str(result)).strip():
                self.found.update((text, text.strip()))
                if len(text) >= SHORTEST_SECRET:
                    # Whatever encodes it later, such as `map('b64encode')` or the program itself.
                    encoded = text.encode(errors="replace")
                    self.found.update((base64.b64encode(encoded).decode(), quote(encoded)))
        return Secrecy.TEXT

    def _keep_derived(self, text: str, template: str) -> None:
        """Keeps the parts of a computed text that nothing else explains."""
        if self._unexplained(text, template):
            while self._clear_templates:
                results = self._evaluator.results_of(self._clear_templates.pop())
                self._clear.update(str(plain(leaf)) for leaf in leaves(results))
            self.found.update(self._unexplained(text, template))

    def _unexplained(self, text: str, template: str) -> list[str]:
        known = [part for part in self._clear | self.found if len(part) >= _SHORTEST_KNOWN and part in text]
        for part in sorted(known, key=lambda part: (-len(part), part)):
            text = text.replace(part, "\0")
        parts = (part.strip() for part in text.split("\0"))
        return [part for part in parts if sum(map(str.isalnum, part)) >= SHORTEST_SECRET and part not in template]


def _children(value: Any) -> list[tuple[Any, Any]]:
    """Returns the keys and items of a list or dictionary, by calls that leave lazy values unevaluated."""
    if isinstance(value, dict):
        return list(dict.items(value))
    return list(enumerate(list.__iter__(value))) if isinstance(value, list) else []


def _is_secret_key(key: Any) -> bool:
    """Tells whether a key names a credential. A key `secret` does not: it names a Secret."""
    return isinstance(key, str) and key != "secret" and _names_a_secret(key)


def _names_a_secret(name: str) -> bool:
    return name.startswith("vault_") or is_secret(name, "")
