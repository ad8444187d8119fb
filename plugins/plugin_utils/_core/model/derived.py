"""Port numbers that berth wrote into a draft, as opposed to those that an edit put there.

They behave as the number or text that they show, and edits copy them as they are. What is still derived after
the edits is rewritten from the port's one home; what is not is the user's own word.
"""

from __future__ import annotations

from typing import Any


class Derived:
    """A number or text that remembers which port it shows."""

    port: str  # the name of the port
    template: str  # the whole value, with {} for the number
    # The numbers that an edit's `curr_value` may state. None: any, as the port is yet to be assigned.
    stands_for: frozenset[int] | None

    def filled(self, number: int) -> int | str:
        """Returns the plain value for this port number."""
        return number if isinstance(self, int) else self.template.replace("{}", str(number))

    def moved(self, number: int) -> Any:
        """Returns the same derived value for another port number."""
        return derive(self.port, number, self.stands_for, None if isinstance(self, int) else self.template)

    def accepts(self, stated: Any) -> bool:
        """Tells whether an edit's `curr_value` can mean this value."""
        before, _, after = self.template.partition("{}")
        digits = str(stated).removeprefix(before).removesuffix(after)
        if not digits.isdecimal() or len(digits) > 5 or str(stated) != before + digits + after:
            return False
        return self.stands_for is None or int(digits) in self.stands_for


class _Number(Derived, int):
    pass


class _Text(Derived, str):
    pass


def derive(port: str, number: int, stands_for: frozenset[int] | None, template: str | None = None) -> Any:
    """Returns a derived number, or with a template a derived text."""
    value: Derived = _Number(number) if template is None else _Text(template.replace("{}", str(number)))
    value.port, value.template, value.stands_for = port, template or "{}", stands_for
    return value


def find_derived(value: Any, found: list[tuple[Any, Any, Derived]]) -> list[tuple[Any, Any, Derived]]:
    """Collects the holder, key and value of everything derived in a tree."""
    for key, item in value.items() if type(value) is dict else enumerate(value):
        kind = type(item)
        if kind is dict or kind is list:
            find_derived(item, found)
        elif kind is _Text or kind is _Number:
            found.append((value, key, item))
    return found
