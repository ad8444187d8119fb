"""Converts a router variable's text for an IngressController's field. Each raises Unusable outside its limits."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable
from typing import Any

from ..model import labels
from ..model.durations import go_text, nanoseconds
from ..model.objects import Obj
from ..reading import values
from ..reading.values import Unusable

Convert = Callable[[str], Any]  # None: leave the field out

_TOKEN = r"""[!#-'*+\-0-9A-Z^-~]+"""
_MIME = rf"(?i)(x-{_TOKEN}|application|audio|image|message|multipart|text|video)/{_TOKEN}(;{_TOKEN}={_TOKEN})*"
_TLS_1_3 = re.compile(r"TLS_(AES|CHACHA20)_\w+")


def is_true(text: str) -> bool:
    """Reads a flag as the router does: by Go's ParseBool, and as false where that fails."""
    return text in ("1", "t", "T", "true", "True", "TRUE")


def switch(when_true: str) -> Convert:
    """Returns a converter that gives this value for a true flag, and None for a false one."""
    return lambda text: when_true if is_true(text) else None


def choice(fields: dict[str, str | None]) -> Convert:
    return lambda text: fields[values.one_of(*fields)(text)]


def number(low: int, high: int, special: dict[str, int | None] | None = None) -> Convert:
    def convert(text: str) -> int | None:
        if special and text in special:
            return special[text]
        if not (re.fullmatch("[0-9]{1,10}", text) and low <= int(text) <= high):
            raise Unusable(f"it takes {low} to {high}", f"Write a whole number from {low} to {high}.")
        return int(text)

    return convert


def duration(shortest: str = "1ms", longest: str = "2147483647ms") -> Convert:
    """Returns a converter for a duration within these bounds.

    HAProxy reads a bare number as milliseconds and knows days. The API does neither.
    """

    def convert(text: str) -> str:
        text = f"{text}ms" if text.isdecimal() else text
        length = nanoseconds(text)
        if not length or not (nanoseconds(shortest) or 0) <= length <= (nanoseconds(longest) or 0):
            raise Unusable(f"it takes {shortest} to {longest}", f"Write a duration from {shortest} to {longest}.")
        return go_text(length)

    return convert


def selector(text: str) -> Obj | None:
    try:
        return labels.as_object(labels.parse_selector(text)) or None
    except ValueError as error:
        raise Unusable(f"it is not a selector: {error}", 'Write "key=value,other in (a,b)".') from None


def tls_profile(text: str) -> Obj:
    if text in ("modern", "intermediate", "old"):
        return {"type": text.title(), text: {}}
    ciphers = [cipher for cipher in re.split("[:, ]", text) if cipher]
    if not ciphers or not all(re.fullmatch(r"!?[A-Za-z][A-Za-z0-9_+-]+", cipher) for cipher in ciphers):
        fix = "Write modern, intermediate, old, or OpenSSL cipher names separated by colons."
        raise Unusable("the operator takes only cipher names, with or without a leading !", fix)
    oldest = "VersionTLS13" if all(map(_TLS_1_3.fullmatch, ciphers)) else "VersionTLS12"
    return {"type": "Custom", "custom": {"ciphers": ciphers, "minTLSVersion": oldest}}


def syslog(text: str) -> Obj:
    target = text.removeprefix("udp@").removeprefix("ipv4@").removeprefix("ipv6@")
    # HAProxy takes what follows the last colon as the port.
    host, _, port = (target, "", "") if target.endswith("]") or ":" not in target else target.rpartition(":")
    try:
        address = str(ipaddress.ip_address(host.strip("[]").replace("%", " ")))
    except ValueError:
        raise Unusable("it takes an IP address, not a name or socket", "Write one such as 192.0.2.7:514.") from None
    return {"type": "Syslog", "syslog": {"address": address, "port": values.port(port or 514)}}


def log_format(text: str) -> str:
    """Takes the quotes off a log format.

    A 3.x value goes into haproxy.config as it is, so its author quoted it. The operator quotes it itself.
    """
    if len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1]
    bare = text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
    return re.sub(r"""\\([ "'#\\])""", r"\1", bare)


def mime_types(text: str) -> list[str]:
    # The schema's pattern allows no dot, as in application/vnd.api+json.
    if refused := [one for one in text.split() if not re.fullmatch(_MIME, one)]:
        raise Unusable(f"the API refuses {', '.join(refused)}", "List types such as text/html, separated by spaces.")
    return text.split()
