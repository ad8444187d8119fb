"""Which of a container's flags and variables open a socket.

What is read, with examples and the rule:
- a name with `listen` or `bind`: `--web.listen-address=:9100`, `ML_BIND_PORT=7946`; a socket, at the stated address
- a name for something served: `--health-addr=127.0.0.1:9440`, `METRICS_PORT=9258`; metrics, health, readiness, webhook
  or pprof
- a plain port name: `--port`, `--secure-port`, `HTTP_PORT`; not when the name says whose it is, as `ELASTIC_HTTP_PORT`
  does
- a wildcard address: `--addr=0.0.0.0:8080`; a socket, whatever the name's other words
- any other port setting: `-p 8080`, `RAFT_PORT`; only where the container declares or probes that number, or has a port
  of that name
- probes: `httpGet`, `tcpSocket`, `grpc`; unless `host` is another machine, or every program of the pod is known; a
  link-local host is the node
- annotations: `prometheus.io/port`; unless `prometheus.io/scrape` is false
- Traefik's entry points: `--entryPoints.dns.address=:53/udp`; a socket, named for the entry point
- a mounted ConfigMap: `listen: :9500`, `metrics.port`, `bind *:443`, a Corefile; YAML, JSON, TOML, INI and the like;
  also one that an init container copies
- a proxy's `--upstream`: `http://127.0.0.1:9191/`; on loopback, where another container may serve it
- a known program: its image, command or flags; its defaults, from the catalogue

- Flags take one or two dashes, in `=` or two-word form, in `command`, `args` or a shell script. The last of a repeated
  flag wins, and a flag beats a variable for the same purpose.
- `$(VAR)` is resolved from `env` and `envFrom`. In a shell script so are `$VAR`, `${VAR}` and `${VAR:-default}`, and
  from the script's assignments too; elsewhere these are a `port-mismatch`. The pod's or host's IP from a `fieldRef` is
  the address `node`.
- An address may end in `/tcp`, `/udp` or `/sctp`. DHCP and TFTP settings are UDP. `:8080` takes IPv6 too, as in Go.
- A port takes its address from the setting beside it: `--secure-port` from `--bind-address`, `X_PORT` from `X_HOST`.
- 0, an empty value, or a switch such as `--enable-metrics=false` means off.
- An address that the process connects to is no port of its own: `--upstream`, `--etcd-servers`, `DB_PORT`,
  `KUBERNETES_SERVICE_PORT`, or a port beside another machine's host name.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from ..model.programs import ProgramPort
from ..model.sockets import ANY_V4, ANY_V6, NODE_ADDRESS, Socket, port_number
from ..reading import values
from .container_settings import FILE, ContainerSetting, ContainerSettings, Text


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
    word: word for word in ("https", "http", "grpc", "stats", "status", "admin", "debug", "gossip")
}
_BINDING = _words("bind listen listening listener serve serving")
_HOST = _words("addr addrs address addresses host hosts hostname ip endpoint url urls")
_SWITCH = _words("enable enabled")
_FILLER = _words("server tcp udp check prometheus read only")
_BEYOND_DOUBT = _words("upstream remote advertise advertised")  # these outweigh `listen` and `bind`
_CONNECTING = _BEYOND_DOUBT | _words(
    "target backend external public connect dial dest destination forward"
    " service svc servers etcd db database redis mysql postgres kubelet apiserver kubernetes master statsd"
    " jaeger zipkin otlp otel collector push pushgateway scrape smtp syslog"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_GLUED = "prometheus|metrics|healthz?|bind|listen|port|address|addr|host|enabled"
ENDPOINT = re.compile(
    r"(?:(?P<scheme>\w+)://)?(?:(?P<host>\[[^\]]*\]|[^:/]*|::):)?(?P<port>-?\d{1,9}|\$[^:/]+)"
    r"(?:/(?P<protocol>(?i:tcp|udp|sctp))?)?"
)
# Traefik's entry points listen, whatever they are called.
_ENTRY_POINT = re.compile(r"(?:-+|traefik_)entrypoints[._]([^._]+)[._]address", re.I)
# What troubleshoot.sh and must-gather-clean leave of an IP address.
_REDACTED = re.compile(r"\*\*\*HIDDEN\*\*\*|x-ipv[46]-\d+-x|x{3}(\.x{3}){3}")
REPEATABLE = ("web.listen-address", "listen", "bind", "bind-hosts")
_LONGEST_ENDPOINT = 200
_OVER_UDP = _words("udp dhcp dhcpv6 bootp tftp")

# certain: opens a socket of its own. likely: a variable that other containers may share.
# possible: counts only where a declared port or a probe has the same number. overridden: a flag says otherwise.
Evidence = Literal["certain", "likely", "possible", "overridden"]


class Listener(NamedTuple):
    """A socket that a setting or a program's default opens, with how sure berth is of it."""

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
    known: ProgramPort | None = None  # its entry in the catalogue
    doubt: str = ""  # as a claim's
    dual_stack: bool = False
    alias: str = ""  # of a known port: the purpose that the name of its setting suggests

    @property
    def socket(self) -> Socket:
        return Socket(self.port or 0, self.protocol or "TCP", self.address or ANY_V4)


class _Name(NamedTuple):
    """What the name of a flag or variable says."""

    stem: tuple[str, ...]  # what a port's setting has in common with those for its host and its switch
    purpose: str
    words: frozenset[str]
    served: bool
    exact: bool
    main: bool
    binds: bool
    connects: bool
    takes_number: bool  # a bare number is a port, which it is not for --listen-backlog


# The address, if one is stated, and whether the process is sure to listen there. None: it does not.
_Verdict = tuple[str | None, bool] | None


@lru_cache(maxsize=4096)
def _meaning(name: str) -> _Name:
    if entry_point := _ENTRY_POINT.fullmatch(name):
        name = f"--listen-{entry_point[1]}-address"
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
    # PROMETHEUS_PORT is as often where a client finds its server.
    is_served = bool(served or not other) and not (stem == ("prometheus",) and not name.startswith("-"))
    binds = not _BINDING.isdisjoint(words)
    last = words[-1] if words else ""
    return _Name(
        stem,
        purpose,
        frozenset(words),
        is_served,
        not (served and other),
        main,
        binds,
        not (_BEYOND_DOUBT if binds else _CONNECTING).isdisjoint(words),
        last in ("port", "p")
        or (last in _HOST and (binds or is_served))
        or (not other and ("port" in words or (binds and not stem))),
    )


def purpose_of(port_name: str) -> str:
    """Returns what a container port's name says that it is for, in the words used for flags."""
    meaning = _meaning(port_name)
    return meaning.purpose if meaning.exact else port_name


@lru_cache(maxsize=1024)
def local_address(host: str) -> str | None:
    """Returns a host as an IP address, or None for a host name, which is another machine's."""
    if host.strip("[]") == NODE_ADDRESS or is_redacted(host):
        return NODE_ADDRESS
    try:
        return values.address(host)
    except values.Unusable:
        return None


def is_redacted(host: str) -> bool:
    return bool(_REDACTED.fullmatch(host.strip("[]")))


@lru_cache(maxsize=1024)
def is_own_address(address: str | None) -> bool:
    """Tells whether an address is a wildcard, loopback or the node's own."""
    return address is not None and (address in (ANY_V4, ANY_V6, NODE_ADDRESS) or Socket(0, address=address).is_loopback)


def is_link_local(address: str | None) -> bool:
    """Tells whether an address is link-local, as DNS caches and credentials agents put on the node.

    The cloud's metadata address does not count.
    """
    return address is not None and address.startswith(("169.254.", "fe80:")) and address != "169.254.169.254"


def usual_meaning(setting: str) -> tuple[str, bool]:
    """Returns the purpose that a setting's name suggests, and whether that is a program's principal socket."""
    meaning = _meaning(setting)
    return meaning.purpose, meaning.main


def inferred_listeners(
    name: str, settings: ContainerSettings, explained: Collection[str] = (), with_config: bool = True
) -> list[Listener]:
    """Reads a container's settings by their names, all but those that the catalogue has explained."""
    # The last of a repeated flag wins. In a script each may belong to another process or branch.
    flags = {
        position if flag.in_script or flag.name.lstrip("-") in REPEATABLE else flag.name.lstrip("-"): flag
        for position, flag in enumerate(settings.flags)
    }.values()
    found = [one for flag in flags if flag.name not in explained for one in _read(name, flag, settings.flags)]
    by_flag = {listener.purpose for listener in found if _overrides_env(listener)}
    numbers = {listener.port for listener in found}
    env = list(settings.env.values())
    for variable in (variable for variable in env if variable.name not in explained):
        for listener in _read(name, variable, env):
            if listener.exact and listener.purpose in by_flag and listener.port not in numbers:
                found.append(listener._replace(evidence="overridden"))
            elif not _is_dialled(variable.name, [*flags, *env]):
                found.append(listener)
    if with_config:
        by_flag = {listener.purpose for listener in found if listener.evidence == "certain" and listener.exact}
        keys = [key for key in settings.config if key.name not in explained]
        found += (listener for listener in _in_config(name, keys) if listener.purpose not in by_flag)
    return found


def _in_config(container: str, keys: list[ContainerSetting]) -> Iterator[Listener]:
    """Yields the listeners that a configuration file sets.

    A file names many other machines, so only a key that plainly means a socket of the program's own counts.
    """
    sections: dict[str, list[tuple[ContainerSetting, ContainerSetting]]] = {}
    for key in keys:
        if len(key.value) <= _LONGEST_ENDPOINT:
            *parents, last = key.name.removeprefix(FILE).split(".")
            telling = last if _meaning(last).stem else ".".join([*parents[-1:], last])
            sections.setdefault(".".join(parents), []).append((key, key._replace(name=telling)))
    for section in sections.values():
        siblings = [short for _, short in section]
        for key, short in section:
            name = _meaning(short.name)
            for listener in _read(container, short, siblings):
                is_wildcard = listener.address in (ANY_V4, ANY_V6) and "$" not in key.value and "//" not in key.value
                is_served = name.purpose in SERVED.values() and name.exact and "port" in name.words
                if listener.port and (name.binds or is_served or (is_wildcard and name.words & {"port", *_HOST})):
                    yield listener._replace(source=key.label, evidence="likely", exact=False, main=False)


def _overrides_env(flag: Listener) -> bool:
    """Tells whether a flag overrides the variable of the same purpose.

    --web.listen-address=:$(WEB_PORT) says nothing against METRICS_PORT.
    """
    from_variable = flag.text is not None and "$" in flag.text.written
    return flag.exact and flag.port is not None and flag.purpose != "main" and not (flag.main and from_variable)


def _is_dialled(variable: str, settings: list[ContainerSetting]) -> bool:
    """Tells whether the variable is the port in another machine's address, as in db.example.com:$(PORT)."""
    pattern = rf"([\w.-]+):\$[({{]?{re.escape(variable)}\b"
    texts = (setting.text.written for setting in settings if setting.text)
    used = (re.search(pattern, text) for text in texts if "$" in text and variable in text)
    return any(use and local_address(use[1]) is None for use in used)


def _read(container: str, setting: ContainerSetting, siblings: list[ContainerSetting]) -> Iterator[Listener]:
    name = _meaning(setting.name)
    if name.connects:
        return
    for value in setting.value.split(",") if setting.value else ["0"]:
        endpoint = ENDPOINT.fullmatch(value.strip())
        if not endpoint:
            continue
        unknown = endpoint["port"].startswith("$")
        if endpoint["host"] is not None:
            verdict = _judge_address(endpoint["host"], name, setting.is_flag, bool(endpoint["scheme"]))
        elif name.takes_number and (not unknown or "port" in name.words):
            verdict = _judge_number(name, siblings)
        else:
            continue
        if verdict is None:
            continue
        address, sure = verdict
        number = None if unknown else port_number(endpoint["port"]) or 0
        is_tcp = setting.is_flag and name.purpose in ("http", "https", "grpc", *SERVED.values())
        implied = "UDP" if _OVER_UDP & {endpoint["scheme"], *name.words} else "TCP" if is_tcp else None
        yield Listener(
            container,
            name.purpose,
            0 if _is_switched_off(name, siblings) else number,
            address,
            setting.label,
            setting.text,
            "possible" if not sure else "certain" if setting.is_flag or name.binds else "likely",
            endpoint["protocol"].upper() if endpoint["protocol"] else implied,
            name.exact,
            name.main,
            dual_stack=endpoint["host"] == "",  # `:8080` is how Go spells a wildcard
        )


def _judge_address(host: str, name: _Name, is_flag: bool, is_url: bool) -> _Verdict:
    address = bound_address(host)
    if address is None:
        return None
    if name.binds:
        return address, True
    says_address = not name.words.isdisjoint(("addr", "address"))
    if address in (ANY_V4, ANY_V6) and "$" not in host:
        # Nobody dials a wildcard, but --schedule=:30 is no address.
        return address, name.served or bool(host) or not name.words.isdisjoint({"port", *_HOST})
    if is_url or not name.served:
        return (address, False) if is_own_address(address) else None
    if "$" in host or not is_own_address(address):
        return (address, True) if says_address and name.purpose in SERVED.values() and name.exact else None
    # --server=localhost:80 and METRICSENDPOINT=$(NODE_IP):4317 may be an agent that the process talks to.
    if name.purpose == "main":
        return address, is_flag and says_address and not name.stem
    return address, says_address or (is_flag and "url" not in name.words)


def _judge_number(name: _Name, siblings: list[ContainerSetting]) -> _Verdict:
    sure = name.binds or name.served
    host = _sibling_host(name, siblings)
    if host is None:
        return None, sure
    address = bound_address(host.value)
    if _meaning(host.name).binds:
        return address, True
    if address is None or not (name.binds or is_own_address(address)):
        return None
    return address, name.binds or ("$" not in host.value and (sure or address in (ANY_V4, ANY_V6)))


def bound_address(host: str) -> str | None:
    """Returns the address that a host in a setting binds.

    A variable that the manifest does not define is judged by its name.
    """
    if "$" in host:
        return NODE_ADDRESS if "IP" in host.upper() else ANY_V4
    return local_address(host)


def _sibling_host(name: _Name, siblings: list[ContainerSetting]) -> ContainerSetting | None:
    """Returns the host that goes with a port: --bind-address for --secure-port, X_HOST for X_PORT."""
    for stem in [name.stem, ()] if name.stem == ("secure",) else [name.stem]:
        for sibling in siblings[::-1]:
            other = _meaning(sibling.name)
            if other.stem != stem or "port" in other.words or not sibling.value or sibling.name == "HOSTNAME":
                continue
            if local_address(sibling.value):
                if other.binds or other.words & _HOST:
                    return sibling
            elif other.words & _HOST and ":" not in sibling.value and not sibling.value.isdecimal():
                return sibling
    return None


def _is_switched_off(name: _Name, siblings: list[ContainerSetting]) -> bool:
    switches = (_meaning(sibling.name) for sibling in siblings if sibling.value.lower() == "false")
    return bool(name.stem) and any(other.stem == name.stem and other.words & _SWITCH for other in switches)
