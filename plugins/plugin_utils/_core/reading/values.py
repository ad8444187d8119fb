"""Parses one value of an inventory, whatever type it arrived as."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable
from typing import Any

from ..model import labels
from ..model.objects import Obj
from ..model.sockets import ANY_V4, LOOPBACK, PROTOCOLS, Socket
from ..model.wording import nearest, show
from .literals import LiteralError, parse_literal

_TRUTH = dict.fromkeys(("true", "yes", "on", "y", "t", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "n", "f", "0"), False
)
_DNS_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_TRAILING_COMMENT = re.compile(r"\s[#;].*", re.S)


class Unusable(Exception):
    """A value that cannot be used. Whoever knows its place makes the finding."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause)
        self.cause = cause
        self.fix = fix


def is_unset(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def verbatim(value: Any) -> str:
    """Returns a single value as text, with its spaces kept."""
    if isinstance(value, dict | list):
        found = "a dictionary" if isinstance(value, dict) else "a list"
        raise Unusable(f"it is {found}, but one value belongs here", "Write a single value; in YAML, quote it.")
    return labels.label_text(value)


def text(value: Any) -> str:
    return verbatim(value).strip()


def word(value: Any) -> str:
    """Returns text without the trailing comment and the quotes that an INI file leaves in it."""
    found = _TRAILING_COMMENT.sub("", text(value)).strip()
    return found[1:-1].strip() if len(found) > 1 and found[0] == found[-1] and found[0] in "'\"" else found


def flag(value: Any) -> bool:
    truth = _TRUTH.get(word(value).lower())
    if truth is None:
        raise Unusable(f"{show(value)} is neither true nor false", "Write true or false.")
    return truth


def count(value: Any) -> int:
    match = re.fullmatch(r"\+?([0-9]{1,9})(\.0+)?", word(value))
    if not match:
        raise Unusable(f"{show(value)} is not a whole number of 0 or more", "Write a number, such as 2.")
    return int(match[1])


def port(value: Any) -> int:
    match = re.fullmatch(r"([0-9]{1,5})(\.0+)?", word(value))
    if not match or not 0 < int(match[1]) < 65536:
        raise Unusable(f"{show(value)} is not a port", "Write a number from 1 to 65535.")
    return int(match[1])


def port_or_auto(value: Any) -> int | None:
    return None if word(value).lower() == "auto" else port(value)


def port_range(value: Any) -> tuple[int, int]:
    parts = value if isinstance(value, list) else re.split("[-:]", word(value))
    if len(parts) not in (1, 2) or port(parts[0]) > port(parts[-1]):
        raise Unusable(f"{show(value)} is not a range of ports", 'Write the lower port first, such as "9000-9010".')
    return port(parts[0]), port(parts[-1])


def one_of(*choices: str) -> Callable[[Any], str]:
    """Returns a parser that takes one of the choices, in any case."""

    def choose(value: Any) -> str:
        for choice in choices:
            if word(value).lower() == choice.lower():
                return choice
        near = nearest(word(value), choices)
        hint = f" The nearest is {near}." if near else ""
        raise Unusable(f"{show(value)} is not a choice here", f"Write one of: {', '.join(choices)}.{hint}")

    return choose


protocol = one_of(*PROTOCOLS)


def address(value: Any) -> str:
    host = word(value).removeprefix("[").removesuffix("]").lower()
    if host in ("", "*", "localhost"):
        return LOOPBACK if host == "localhost" else ANY_V4
    try:
        parsed = ipaddress.ip_address(host.replace("%", " "))  # no scope: it names an interface of one node
    except ValueError:
        raise Unusable(f"{show(value)} is not an IP address", "Write one such as 127.0.0.1 or ::1.") from None
    return str(getattr(parsed, "ipv4_mapped", None) or parsed)


def socket_parts(value: Any) -> tuple[str, str, str]:
    """Splits `[address:]port[/protocol]` into the address, the port's text and the protocol."""
    rest, slash, named = word(value).partition("/")
    host, _, number = rest.strip().rpartition(":")
    return address(host), number, protocol(named) if slash else "TCP"


def socket(value: Any) -> Socket:
    host, number, named = socket_parts(value)
    return Socket(port(number), named, host)


def _matching(pattern: str, longest: int, what: str, rule: str) -> Callable[[Any], str]:
    def check(value: Any) -> str:
        name = word(value)
        if len(name) > longest or not re.fullmatch(pattern, name):
            raise Unusable(f"{show(value)} is not {what}", f"Use at most {longest} {rule}.")
        return name

    return check


dns_label = _matching(
    _DNS_LABEL, 63, "a usable name", "lower-case letters, digits and dashes, with a letter or digit at each end"
)
service_name = _matching(
    f"(?=[a-z]){_DNS_LABEL}", 63, "a usable name", "lower-case letters, digits and dashes, starting with a letter"
)
dns_name = _matching(
    rf"{_DNS_LABEL}(?:\.{_DNS_LABEL})*", 253, "a DNS name", "lower-case letters, digits, dashes and dots"
)
port_name = _matching(
    r"(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*", 15, "a port name", "lower-case letters, digits and single dashes"
)


def domain(value: Any) -> str:
    name = word(value).lower().removeprefix("*.").strip(".")
    try:
        return dns_name(name if name.isascii() else name.encode("idna").decode())
    except UnicodeError:
        return dns_name(name)


def structure(value: Any) -> Any:
    """Returns the list or dictionary that a text spells, or else the value as it is."""
    if not isinstance(value, str) or not re.match(r"""['"]?\s*[\[{]|- |---""", value.lstrip()):
        return value
    if re.match(r"""\s*['"]?\[[0-9A-Fa-f:.]+\]:\w""", value):  # an IPv6 address and its port
        return value
    try:
        found = parse_literal(value)
    except LiteralError as error:
        fix = "Keep the whole value on one line in an INI file, or write it as YAML in group_vars."
        raise Unusable(str(error), fix) from None
    return value if isinstance(found, str) else found


def items(value: Any) -> list[Any]:
    """Returns a value as a list: nothing if it is unset, and one item if it is no list."""
    found = structure(value)
    return found if isinstance(found, list) else [] if is_unset(found) else [found]


def comma_items(value: Any) -> list[Any]:
    """Parses a list, or text that separates its items with commas."""
    found = structure(value)
    return [part for part in word(found).split(",") if part.strip()] if isinstance(found, str) else items(found)


def dictionary(value: Any) -> Obj:
    found = structure(value)
    if not isinstance(found, dict):
        kind = "a list" if isinstance(found, list) else "a single value"
        raise Unusable(f"it is {kind}, but a dictionary belongs here", "Write it as {key: value, ...}.")
    return found if all(type(key) is str for key in found) else {verbatim(key): item for key, item in found.items()}


def selector(value: Any) -> labels.Selector:
    """Parses a label selector from kubectl's text, a map of labels, a LabelSelector, or a list of those."""
    found = structure(value)
    try:
        if isinstance(found, list):
            return tuple(requirement for item in found for requirement in selector(item))
        if not isinstance(found, dict):
            return labels.parse_selector(word(found))
        if found and found.keys() <= {"matchLabels", "matchExpressions"}:
            terms = tuple(map(_expression, items(found.get("matchExpressions"))))
            return selector(found.get("matchLabels")) + labels.validated(terms)
        return labels.validated(labels.equalities({text(key): text(item) for key, item in found.items()}))
    except ValueError as error:
        fix = 'Write "key=value,other=value" or {key: value}.'
        raise Unusable(f"{show(value)} is not a selector: {error}", fix) from None


def _expression(value: Any) -> labels.Requirement:
    given = dictionary(value)
    operator = one_of("In", "NotIn", "Exists", "DoesNotExist")(given.get("operator"))
    listed = tuple(map(text, items(given.get("values"))))
    if bool(listed) != (operator in ("In", "NotIn")):
        raise ValueError(f"the operator {operator} {'takes no' if listed else 'needs'} values")
    return labels.Requirement(text(given.get("key")), operator, listed)


def label_map(value: Any) -> dict[str, str]:
    """Returns labels from a dictionary, from `k=v,k=v` or from a list of such texts. A bare key has an empty value."""
    found = selector(value)
    if any(not requirement.is_equality and requirement.operator != "Exists" for requirement in found):
        raise Unusable(f"{show(value)} is not a set of labels", 'Write "key=value,other=value" or {key: value}.')
    return {requirement.key: "".join(requirement.values) for requirement in found}


def image(value: Any) -> str:
    name = word(value)
    if not re.fullmatch(r"[\w.:/@+-]+", re.sub(r"\$\{(component|version)\}", "x", name), re.ASCII):
        raise Unusable(f"{show(value)} is not an image", "Write one such as registry.example.com/team/name:1.2.")
    return name
