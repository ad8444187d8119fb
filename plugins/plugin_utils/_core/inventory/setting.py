"""What a row of the table in `settings.py` says, and the types that a setting can have."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable
from dataclasses import field
from typing import Any, Literal, NamedTuple

from ..model.release import parse_release
from ..model.wording import show
from ..reading import values
from ..reading.fields import Fields
from ..reading.values import Unusable

# The runs that have a use for a setting: all, those that reach a cluster, or only install and uninstall.
Scope = Literal["plan", "live", "apply"]


class Type(NamedTuple):
    """The type of a setting: how it is read, and how the schema and the documentation describe it."""

    read: Callable[[Fields, str, Any], Any]  # the variables, the name that is set, and the default
    definition: str  # in schemas/variables.json; for a list, that of an item
    option_type: str = "raw"  # in the modules' documentation
    choices: tuple[str, ...] = ()
    is_list: bool = False


class Setting(NamedTuple):
    """The definition of one setting."""

    type: Type
    default: Any
    scope: Scope
    text: str  # for the manual, ansible-doc and the schema; `code` stands in backquotes
    variable: str = ""  # `berth_` and the field's name, unless it is given
    option: str = ""  # a `berth_` variable's name without that prefix, unless it is given
    aliases: tuple[str, ...] = ()  # openshift-ansible's variables, of which the first that is set stands in
    example: Any = None


def setting(type: Type, default: Any, scope: Scope, text: str, **more: Any) -> Any:
    """Declares a field of `Settings`. `more` are the other fields of `Setting`."""
    return field(default=default, metadata={"setting": Setting(type, default, scope, text, **more)})


def single(parser: Callable[[Any], Any], definition: str, option_type: str = "str") -> Type:
    """Returns the type of a setting that holds one value."""
    return Type(lambda variables, name, default: variables.get(name, parser, default), definition, option_type)


def choice(*choices: str) -> Type:
    return single(values.one_of(*choices), "")._replace(choices=choices)


def list_of(definition: str, read: Callable[[Fields, str], Any] = lambda variables, name: ()) -> Type:
    return Type(lambda variables, name, _: tuple(read(variables, name)), definition, is_list=True)


def _read_release(variables: Fields, name: str, default: None) -> str | None:
    given = variables.given.get(name)
    if isinstance(given, float) and given in (3.1, 4.1, 4.2):
        cause = f"it arrived as the number {given}, which is also how an unquoted {given}0 arrives"
        variables.report(name, cause, f'Quote it, as "{given}" or as:\n  {name}: "{given}0"', "warning")
    return variables.get(name, _release, default)


def _release(value: Any) -> str:
    if not parse_release(values.word(value)):
        raise Unusable(f"{show(value)} is not an OpenShift release", 'Write one such as "3.11" or "4.16".')
    return values.word(value).removeprefix("v")


def _network(value: Any) -> str:
    try:
        return str(ipaddress.ip_network(values.word(value), strict=False))
    except ValueError:
        raise Unusable(f"{show(value)} is not an address or network", "Write it like 192.0.2.0/24.") from None


def _opening(value: Any) -> tuple[int, int, str] | None:
    entry = value if isinstance(value, dict) else {"port": value}
    if not values.flag(entry.get("cond", True)):
        return None
    ports, _, protocol = re.sub(r"\s", "", values.word(entry.get("port"))).partition("/")
    return (*values.port_range(ports), values.protocol(protocol or "tcp"))


FLAG = single(values.flag, "flag", "bool")
COUNT = single(values.count, "count", "int")
TEXT = single(values.text, "text")
WORD = single(values.word, "text")
NAME = single(values.dns_label, "label")
DOMAIN = single(values.domain, "domain")
IMAGE = single(values.image, "image")
LABELS = single(values.label_map, "selector", "raw")
PORT = single(values.port, "port", "int")
PORT_RANGE = single(values.port_range, "portRange")
FILES = single(values.items, "files", "raw")
EDITS = single(values.items, "edits", "raw")
RELEASE = Type(_read_release, "release", "str")
NETWORKS = list_of("network", lambda variables, name: variables.each(name, _network, values.comma_items))
OPENINGS = list_of("allowed", lambda variables, name: variables.each(name, _opening))
