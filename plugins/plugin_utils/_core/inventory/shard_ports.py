"""Reads the port keys of a shard."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..model.router import DEFAULTS
from ..model.sockets import LOOPBACK
from ..model.wording import show
from ..ports.slots import ROUTER_POOLS, SPARE_POOL, Slot
from ..reading import values
from ..reading.fields import Fields
from ..reading.values import Unusable

PORT_KEYS = {f"{name.replace('-', '_')}_port": name for name in DEFAULTS}
_SERVICES_BELOW_60 = (21, 22, 23, 25, 53)  # only these make a pair that YAML can take for a number


class Pair(NamedTuple):
    """A container port with its host port."""

    container: int | None  # None: auto
    host: int | None
    protocol: str = "TCP"


class ShardPorts(NamedTuple):
    slots: dict[str, Slot]  # all six by name, then the further entries of `ports`
    inner: dict[str, int]  # without host network: container ports that differ from their host port
    separate_metrics: bool

    @property
    def may_all_be_written(self) -> bool:
        """Whether berth may have no port to assign: the SNI ports are of no use to some routers."""
        used = (
            name for name in self.slots if not name.endswith("sni") and (name != "metrics" or self.separate_metrics)
        )
        return all(self.slots[name].number for name in used)


def read_ports(shard: Fields, host_network: bool) -> ShardPorts:
    slots = {name: _slot(name, None, shard.where, f"{key}: {{}}") for key, name in PORT_KEYS.items()}
    for name in ("http", "https"):
        slots[name] = slots[name]._replace(number=DEFAULTS[name], origin="default")
    given = _listed(shard)
    for key, name in PORT_KEYS.items():
        if shard.has(key):
            pair = shard.get(key, _pair, Pair(None, None))
            if name in given and given[name][1] != pair:
                shard.report(key, f"{given[name][0]} sets this port too, differently", "Keep one of the two.")
            given[name] = key, pair
    # People list the stats port too, as they would in a pod spec.
    stats = given.get("stats", ("", Pair(DEFAULTS["stats"], DEFAULTS["stats"])))[1]
    for name in [name for name, (_, pair) in given.items() if name not in DEFAULTS and pair.host and pair == stats]:
        given.setdefault("stats", given.pop(name))
    inner = {}
    for name, (key, pair) in given.items():
        if pair.protocol != "TCP" and name in DEFAULTS:
            shard.report(key, f"the router's {name} port is TCP, not {pair.protocol}", "Leave the protocol out.")
        if pair.container and pair.container != pair.host:
            if host_network:
                cause = (
                    f"{pair.container}:{pair.host or 'auto'} maps one port to another, which the host network cannot"
                )
                shard.report(key, cause, f'Write "{pair.host or "auto"}", or set host_network: false.')
            else:
                inner[name] = pair.container
        setting = f"{shard.spellings.get(key, key)}: {{}}" if key in PORT_KEYS else ""
        slots[name] = _slot(name, pair.host, shard.place(key), setting)._replace(protocol=pair.protocol)
    return ShardPorts(slots, inner, "metrics" in given)


def _slot(name: str, number: int | None, source: str, setting: str) -> Slot:
    slot = Slot(name, number, "written" if number else "assigned", source, setting, ROUTER_POOLS.get(name, SPARE_POOL))
    return slot._replace(address=LOOPBACK) if name.endswith("sni") else slot


def _listed(shard: Fields) -> dict[str, tuple[str, Pair]]:
    found = shard.get("ports", values.structure, None)
    found = values.dictionary(found) if isinstance(found, dict) else found
    auto = Pair(None, None)
    if isinstance(found, dict) and not all(key.isdecimal() for key in found):
        entry = Fields(
            {key.replace("_", "-"): item for key, item in found.items()}, shard.place("ports"), shard.findings
        )
        entry.reject_unknown(DEFAULTS)
        return {name: (f"ports.{name}", entry.get(name, _pair, auto)) for name in DEFAULTS if entry.has(name)}
    items = [{key: item} for key, item in found.items()] if isinstance(found, dict) else values.comma_items(found)
    if "ports" in shard.faulty or (isinstance(found, str) and values.word(found).lower() == "auto"):
        items = ["auto", "auto"]
    given = {}
    for position, item in enumerate(items):
        key = f"ports[{position}]"
        pair = shard.parse(key, item, _pair, auto)
        if isinstance(item, int) and item in (port * 61 for port in _SERVICES_BELOW_60):
            meant = f"{item // 61}:{item // 61}"
            shard.report(
                key, f"YAML reads an unquoted {meant} as {item}", f'Quote it: "{meant}" or "{item}".', "warning"
            )
        further = f"{pair.protocol.lower()}-{pair.host}" if pair.host else f"extra-{position - 1}"
        given[("http", "https", further)[min(position, 2)]] = key, pair
    return given


def _pair(value: Any) -> Pair:
    if isinstance(value, dict) and len(value) == 1:  # YAML's reading of `- 80: 80`
        value = ":".join(map(values.word, *value.items()))
    if isinstance(value, int) and 65535 < value < 65536 * 60 and _is_likely_pair(*divmod(value, 60)):
        meant = f"{value // 60}:{value % 60}"
        raise Unusable(f"{value} is not a port: YAML reads an unquoted {meant} in base 60", f'Quote it: "{meant}".')
    text, slash, protocol = values.word(value).partition("/")
    parts = text.split(":")
    if len(parts) > 2:
        raise Unusable(f"{show(value)} is not a port or a pair of ports", 'Write "8080:8080", 8080 or auto.')
    container, host = values.port_or_auto(parts[0]), values.port_or_auto(parts[-1])
    return Pair(container, host, values.protocol(protocol) if slash else "TCP")


def _is_likely_pair(first: int, second: int) -> bool:
    """Tells whether two numbers are likely meant as a pair of ports.

    Any number can be read as a pair. People write 2222:22 or 8053:53, and never 1666:39.
    """
    return second in _SERVICES_BELOW_60 and (first % 100 == second or first * 60 > 99999)
