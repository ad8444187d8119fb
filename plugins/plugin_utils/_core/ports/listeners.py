"""Which of a container's flags and variables open a socket. docs/inferred-ports.md states the rules."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from ..model.objects import Obj
from ..model.sockets import ANY_V4, ANY_V6, LOOPBACK, NODE_ADDRESS, Socket
from ..reading import values
from .container_settings import Setting, Settings, Text


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Things that a process serves, whatever else their name holds.
SERVED = {
    word: purpose
    for purpose, words in {
        "metrics": "metrics metric telemetry exporter diagnostics",
        "readiness": "readiness ready readyz",
        "health": "health healthz healthcheck liveness livez probe probes",
        "webhook": "webhook webhooks",
        "pprof": "pprof profiler profiling",
    }.items()
    for word in words.split()
}
# Things that it serves unless the name says whose they are: HTTP_PORT, but not ELASTIC_HTTP_PORT.
_USUALLY_SERVED = {"secure": "https", "insecure": "http", "web": "http", "monitoring": "metrics"} | {
    word: word for word in ("https", "http", "grpc", "stats", "status", "admin", "debug")
}
_BINDING = _words("bind listen listening listener serve serving")
_HOST = _words("addr address addresses host hostname ip endpoint url urls")
_SWITCH = _words("enable enabled")
_FILLER = _words("server tcp udp check prometheus read only")
_CONNECTING = _words(
    "upstream target remote backend advertise advertised external public connect dial dest destination forward"
    " service svc servers etcd db database redis mysql postgres kubelet apiserver kubernetes master statsd"
    " jaeger zipkin otlp otel collector push pushgateway scrape smtp syslog"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_GLUED = "prometheus|metrics|healthz?|bind|listen|port|address|addr|host|enabled"
_ENDPOINT = re.compile(r"(?:(?P<scheme>\w+)://)?(?:(?P<host>\[[^\]]*\]|[^:/]*|::):)?(?P<port>-?\d{1,9}|\$[^:/]+)/?")
_REPEATABLE = ("web.listen-address", "listen", "bind")
# Programs that listen without being told to: a pattern for image and command, and each flag's purpose and default.
_PROGRAMS: dict[str, dict[str, tuple[str, int, str | None]]] = {
    r"ingress-nginx(/controller(-chroot)?)?[:@ ]|/nginx-ingress-controller[:@ ]": {
        "http-port": ("http", 80, None),
        "https-port": ("https", 443, None),
        "healthz-port": ("health", 10254, None),
        "default-server-port": ("default-server", 8181, None),
        "profiler-port": ("pprof", 10245, LOOPBACK),
        "status-port": ("status", 10246, LOOPBACK),
        "stream-port": ("stream", 10247, LOOPBACK),
    },
}

# certain: opens a socket of its own. likely: a variable that other containers may share.
# possible: counts only where a declared port or a probe has the same number. overridden: a flag says otherwise.
Evidence = Literal["certain", "likely", "possible", "overridden"]


class Listener(NamedTuple):
    container: str
    purpose: str
    port: int | None  # None: the manifest does not give the number. 0: switched off
    address: str | None  # None: not stated
    source: str
    text: Text | None = None  # None: a default
    evidence: Evidence = "certain"
    protocol: str | None = "TCP"  # None: whichever the pod declares for this number
    exact: bool = True  # the name holds its purpose and nothing else
    main: bool = False  # the program's principal socket, whatever the pod calls it
    bound: bool = True

    @property
    def socket(self) -> Socket:
        return Socket(self.port or 0, self.protocol or "TCP", self.address or ANY_V4)


class _Name(NamedTuple):
    stem: tuple[str, ...]  # what a port's setting has in common with those for its host and its switch
    purpose: str
    words: frozenset[str]
    served: bool
    exact: bool
    main: bool


@lru_cache(maxsize=4096)
def _meaning(name: str) -> _Name:
    words: list[str] = []
    for word in map(str.lower, _WORD.findall(name)):
        words += re.findall(_GLUED, word) if re.fullmatch(f"(?:{_GLUED})+", word) else [word]
    stem = tuple(word for word in words if word not in _BINDING | _HOST | _SWITCH | {"port"})
    served = [SERVED[word] for word in stem if word in SERVED]
    usual = [_USUALLY_SERVED[word] for word in stem if word in _USUALLY_SERVED]
    other = [word for word in stem if word not in SERVED and word not in _USUALLY_SERVED and word not in _FILLER]
    purpose = (served or ([] if other else usual) or ["-".join(other + usual) or "main"])[0]
    main = purpose in ("main", "http", "https")
    if words[:2] == ["web", "listen"] or stem == ("prometheus",):
        purpose = "metrics"
    # PROMETHEUS_PORT and SERVER_ADDRESS are as often where a client finds its server.
    doubtful = stem in (("prometheus",), ("server",)) and not name.startswith("-")
    is_served = bool(served or not (other or doubtful))
    return _Name(stem, purpose, frozenset(words), is_served, not (served and other), main)


def purpose_of(port_name: str) -> str:
    """What a container port's name says that it is for, in the words used for flags."""
    meaning = _meaning(port_name)
    return meaning.purpose if meaning.exact else port_name


def port_number(value: Any) -> int | None:
    text = str(value).strip() if isinstance(value, int | str) else ""
    return int(text) if text.isdecimal() and len(text) < 6 and 0 < int(text) < 65536 else None


@lru_cache(maxsize=1024)
def local_address(host: str) -> str | None:
    """None for a host name, which is another machine's."""
    if host.strip("[]") == NODE_ADDRESS:
        return NODE_ADDRESS
    try:
        return values.address(host)
    except values.Unusable:
        return None


def is_own_address(address: str | None) -> bool:
    return address is not None and (address in (ANY_V4, ANY_V6, NODE_ADDRESS) or Socket(0, address=address).is_loopback)


def listeners_of(container: Obj, settings: Settings) -> list[Listener]:
    name = str(container.get("name") or "")
    # The last of a repeated flag wins. In a script each may belong to another process or branch.
    flags = {
        position if flag.in_script or flag.name.lstrip("-") in _REPEATABLE else flag.name.lstrip("-"): flag
        for position, flag in enumerate(settings.flags)
    }.values()
    known = _known_flags(container)
    found = [
        listener
        for flag in flags
        if flag.name.lstrip("-") not in known
        for listener in _read(name, flag, settings.flags)
    ]
    for flag_name, (purpose, default, address) in known.items():
        flag = settings.flag(flag_name)
        source = f"flag --{flag_name}" if flag else f"the default of --{flag_name}"
        number = port_number(flag.value) if flag else default
        found.append(Listener(name, purpose, number, address, source, flag.text if flag else None))
    by_flag = {listener.purpose for listener in found if listener.exact and listener.port is not None} - {"main"}
    numbers = {listener.port for listener in found}
    env = list(settings.env.values())
    for variable in env:
        for listener in _read(name, variable, env):
            if listener.exact and listener.purpose in by_flag and listener.port not in numbers:
                found.append(listener._replace(evidence="overridden"))
            elif not _is_dialled(variable.name, [*flags, *env]):
                found.append(listener)
    return found


def _known_flags(container: Obj) -> dict[str, tuple[str, int, str | None]]:
    lists = (container.get("command"), container.get("args"))
    first_words = [words[0] for words in lists if isinstance(words, list) and words]
    program = " ".join(map(str, (container.get("image"), *first_words, "")))
    return next((flags for pattern, flags in _PROGRAMS.items() if re.search(pattern, program)), {})


def _is_dialled(variable: str, settings: list[Setting]) -> bool:
    """Whether the variable is the port in another machine's address, as in db.example.com:$(PORT)."""
    pattern = rf"([\w.-]+):\$[({{]?{re.escape(variable)}\b"
    used = (re.search(pattern, setting.text.written) for setting in settings if setting.text)
    return any(use and local_address(use[1]) is None for use in used)


def _read(container: str, setting: Setting, siblings: list[Setting]) -> Iterator[Listener]:
    name = _meaning(setting.name)
    binds = bool(name.words & _BINDING)
    if name.words & _CONNECTING and not (binds and name.words.isdisjoint({"advertise", "upstream", "remote"})):
        return
    # --bind-address alone may hold a host, and --listen-backlog holds no port.
    takes_number = "port" in name.words or bool(name.words & _HOST and (binds or name.served))
    takes_number = takes_number or (binds and name.served and name.exact and not name.stem)
    for value in setting.value.split(",") if setting.value else ["0"] * takes_number:
        endpoint = _ENDPOINT.fullmatch(value.strip())
        if not endpoint:
            continue
        unknown = endpoint["port"].startswith("$")
        if endpoint["host"] is not None:
            address, sure = _judge_host(endpoint["host"], name, binds, bool(endpoint["scheme"]))
            if address is None:
                continue
        elif takes_number and not (unknown and "port" not in name.words):
            host = _sibling_host(name, siblings)
            address, sure = (None, True) if host is None else _judge_host(host, name, binds, False)
            if host is not None and address is None:
                continue
            sure = sure and (binds or name.served)
        else:
            continue
        number = None if unknown else port_number(endpoint["port"]) or 0
        protocol = "UDP" if "udp" in (endpoint["scheme"], *name.words) else "TCP" if _is_http(name) else None
        yield Listener(
            container,
            name.purpose,
            0 if _is_switched_off(name, siblings) else number,
            address,
            f"{'flag' if setting.is_flag else 'env'} {setting.name}",
            setting.text,
            "possible" if not sure else "certain" if setting.is_flag or binds else "likely",
            protocol,
            name.exact,
            name.main,
        )


def _is_http(name: _Name) -> bool:
    return name.purpose in ("http", "https", "grpc", *SERVED.values())


def _judge_host(host: str, name: _Name, binds: bool, is_url: bool) -> tuple[str | None, bool]:
    """The address that is bound, if any, and whether that is sure."""
    address = local_address(host)
    if "$" in host and (binds or name.served):
        return NODE_ADDRESS if "IP" in host.upper() else ANY_V4, binds or (bool(name.stem) and not is_url)
    if binds or not is_own_address(address):
        return address if binds else None, True
    if address in (ANY_V4, ANY_V6):
        # Nobody dials a wildcard, but --schedule=:30 is no address.
        return address, name.served or bool(host) or not name.words.isdisjoint({"port", *_HOST})
    # On loopback, a bare --address or --server may be the sidecar that the process talks to.
    return address, name.served and name.purpose != "main" and not is_url and name.words.isdisjoint({"url", "urls"})


def _sibling_host(name: _Name, siblings: list[Setting]) -> str | None:
    """The host that goes with a port: --bind-address for --secure-port, X_HOST for X_PORT."""
    for stem in (name.stem, ()) if name.stem == ("secure",) else (name.stem,):
        for sibling in reversed(siblings):
            other = _meaning(sibling.name)
            if other.stem != stem or "port" in other.words or not sibling.value:
                continue
            names_host = other.words & _HOST or (other.words & _BINDING and local_address(sibling.value))
            if names_host and (":" not in sibling.value or local_address(sibling.value)):
                return sibling.value
    return None


def _is_switched_off(name: _Name, siblings: list[Setting]) -> bool:
    switches = (_meaning(sibling.name) for sibling in siblings if sibling.value.lower() == "false")
    return bool(name.stem) and any(other.stem == name.stem and other.words & _SWITCH for other in switches)
