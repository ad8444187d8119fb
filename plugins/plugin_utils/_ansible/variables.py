"""Evaluates inventory variables, and learns which of their texts are secret."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError

from .._core.model.wording import is_secret
from .._core.reading import limits
from .._core.reading.values import Unusable
from .internals import is_vaulted, means_omitted
from .plain import OMITTED, Converter, is_template, leaves, plain

_NAME = re.compile(r"[A-Za-z_]\w*")
_EXPRESSION = re.compile(r"{[{%](.*?)[}%]}", re.S)
_WRAPPED_CAUSE = re.compile(r"'\w+' is undefined|'[\w. ]+' has no attribute '[^']*'|recursive loop detected")
_NOT_THE_USERS = ("hostvars", "groups", "vars", "omit", "lookup", "query", "q")


class Evaluator:
    def __init__(self, templar: Any, variables: Mapping[str, Any]) -> None:
        self._base, self.variables = templar, variables
        self._templar: Any = None
        self._followed: set[tuple[int | str, bool]] = set()
        self.secrets: set[str] = set()

    def with_variables(self, variables: Mapping[str, Any]) -> Evaluator:
        return Evaluator(self._base, variables)

    def sources_of(self, name: str) -> set[str]:
        """The variable, and all that its templates mention, directly or not."""
        found, waiting = set(), [name]
        while waiting:
            if (name := waiting.pop()) not in found and name not in _NOT_THE_USERS:
                found.add(name)
                for text in filter(is_template, leaves(self.variables.get(name))):
                    waiting += (word for part in _EXPRESSION.findall(text) for word in _NAME.findall(part))
        return found

    def value_of(self, name: str) -> Any:
        """An Unusable where it cannot be evaluated."""
        try:
            value = Converter(self._render).convert(self.variables[name], name)
        except Unusable as fault:
            return fault
        except AnsibleError as error:
            return Unusable(
                f"it cannot be read: {_first_line(error)}", "Give the vault password, or correct the value."
            )
        return None if value is OMITTED else value

    def learn_secrets(self, value: Any, secret: bool = False, depth: int = 0) -> None:
        """Follows the variables that a value refers to. One is secret if it is vaulted, or named like a secret."""
        if depth > limits.NESTING:
            return
        if is_vaulted(value) or (secret and isinstance(value, str | int) and not isinstance(value, bool)):
            self._keep(value)
        if is_template(value):
            for name in {name for part in _EXPRESSION.findall(value) for name in _NAME.findall(part)}:
                if name in self.variables and name not in _NOT_THE_USERS and self._is_new(name, False):
                    self.learn_secrets(self.variables[name], _names_a_secret(name), depth + 1)
        elif isinstance(value, dict) and self._is_new(id(value), secret):
            # dict.items and list.__iter__ leave lazy values unevaluated.
            for key, item in dict.items(value):
                # A key `secret` names a Secret.
                self.learn_secrets(item, secret or (key != "secret" and _names_a_secret(str(key))), depth + 1)
        elif isinstance(value, list) and self._is_new(id(value), secret):
            for item in list.__iter__(value):
                self.learn_secrets(item, secret, depth + 1)

    def _is_new(self, identity: int | str, secret: bool) -> bool:
        is_new = (identity, secret) not in self._followed
        self._followed.add((identity, secret))
        return is_new

    def _keep(self, value: Any) -> None:
        try:
            text = plain(self._render(value, "") if is_template(value) else value)
        except (AnsibleError, Unusable):
            return  # reported where it is used
        if isinstance(text, str | int) and str(text).strip():
            self.secrets.update((str(text), str(text).strip()))

    def _render(self, text: str, place: str) -> Any:
        self._templar = self._templar or self._base.copy_with_new_env(available_variables=self.variables)
        try:
            return plain(self._templar.template(text))
        except (AnsibleError, RecursionError) as error:
            if means_omitted(error):
                return OMITTED
            inner = place if re.search(r"[.\[]", place) else "it"
            fix = "Define what it refers to. To pass `{{` on as text, tag the value `!unsafe`."
            raise Unusable(f"{inner} cannot be evaluated: {_first_line(error)}", fix) from None


def _names_a_secret(name: str) -> bool:
    return name.startswith("vault_") or is_secret(name, "")


def _first_line(error: Exception) -> str:
    """Ansible adds the template, which may hold a secret; before 2.19, every template on the way to the cause."""
    if causes := _WRAPPED_CAUSE.findall(str(error)):
        return str(causes[-1])[:300]
    innermost = re.sub(
        r"(?s)(?<=type error occurred) on \(.*\)(?=: )", "", str(error).rpartition("original message: ")[2]
    )
    return innermost.partition("\n")[0].partition(". String: ")[0][:300]
