"""Evaluates inventory variables."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError

from .._core.reading.values import Unusable
from .internals import means_omitted
from .plain import OMITTED, Converter, is_template, leaves, plain

NAME = re.compile(r"[A-Za-z_]\w*")
EXPRESSION = re.compile(r"{[{%](.*?)[}%]}", re.S)
_WRAPPED_CAUSE = re.compile(r"'\w+' is undefined|'[\w. ]+' has no attribute '[^']*'|recursive loop detected")
NOT_THE_USERS = ("hostvars", "groups", "vars", "omit", "lookup", "query", "q")


class Evaluator:
    """Evaluates the templates in one host's variables."""

    def __init__(self, templar: Any, variables: Mapping[str, Any]) -> None:
        self._base, self.variables = templar, variables
        self._templar: Any = None
        self._results: dict[str, list[Any]] = {}  # a template with a random salt gives another each time

    def with_variables(self, variables: Mapping[str, Any]) -> Evaluator:
        return Evaluator(self._base, variables)

    def sources_of(self, name: str) -> set[str]:
        """Returns the variable, and all that its templates mention, directly or not."""
        found, waiting = set(), [name]
        while waiting:
            if (name := waiting.pop()) not in found and name not in NOT_THE_USERS:
                found.add(name)
                for text in filter(is_template, leaves(self.variables.get(name))):
                    waiting += (word for part in EXPRESSION.findall(text) for word in NAME.findall(part))
        return found

    def value_of(self, name: str) -> Any:
        """Returns a variable's value, or an Unusable where it cannot be evaluated."""
        try:
            value = Converter(self._render).convert(self.variables[name], name)
        except Unusable as fault:
            return fault
        except AnsibleError as error:
            return Unusable(
                f"it cannot be read: {_first_line(error)}", "Give the vault password, or correct the value."
            )
        return None if value is OMITTED else value

    def results_of(self, value: Any) -> list[Any]:
        """Returns what a single value has given so far, or gives now.

        One that fails gives nothing here, and is reported where it is used.
        """
        try:
            if not is_template(value):
                return [plain(value)]
            return self._results.get(value) or [self._render(value, "")]
        except (AnsibleError, Unusable):
            return []

    def _render(self, text: str, place: str) -> Any:
        self._templar = self._templar or self._base.copy_with_new_env(available_variables=self.variables)
        try:
            result = plain(self._templar.template(text))
        except (AnsibleError, RecursionError) as error:
            if means_omitted(error):
                return OMITTED
            inner = place if re.search(r"[.\[]", place) else "it"
            fix = "Define what it refers to. To pass `{{` on as text, tag the value `!unsafe`."
            raise Unusable(f"{inner} cannot be evaluated: {_first_line(error)}", fix) from None
        self._results.setdefault(text, []).append(result)
        return result


def _first_line(error: Exception) -> str:
    """Returns the cause of an error in one line.

    Ansible adds the template, which may hold a secret; before 2.19, every template on the way to the cause.
    """
    if causes := _WRAPPED_CAUSE.findall(str(error)):
        return str(causes[-1])[:300]
    innermost = re.sub(
        r"(?s)(?<=type error occurred) on \(.*\)(?=: )", "", str(error).rpartition("original message: ")[2]
    )
    return innermost.partition("\n")[0].partition(". String: ")[0][:300]
