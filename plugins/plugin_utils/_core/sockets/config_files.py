"""Reads the keys and values of a configuration file: YAML, JSON, a Corefile, or lines as in TOML, INI and
haproxy.cfg.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

import yaml

from ..model.sockets import bracketed

KeyValue = tuple[str, str]  # a dotted key, and its value

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_LONGEST_FILE = 256 * 1024
_DEEPEST = 24
_NO_SETTINGS = re.compile(r"\.(?:sh|bash|py|lua|js|go|ps1|crt|pem|key|md|txt|html?|tmpl|tpl|rego|sql|xml)$")
_LINES_ONLY = re.compile(r"\.(?:toml|ini|cfg|properties|env)$")
_SECTION = re.compile(r"\[+([^\]\[]+)\]+")
_LINE = re.compile(r"""(?:export\s+)?["']?([A-Za-z_][\w.-]*(?: [a-z]+(?= =))?)["']?(?:\s*[=:]\s*|\s+)(.+)""")
_COMMENT = re.compile(r"(?:^|\s)#.*|^\s*(?:;|//).*")
# The plugins of CoreDNS that listen, and where they do when the Corefile does not say.
_COREDNS_PLUGINS = {"prometheus": "localhost:9153", "health": ":8080", "ready": ":8181", "pprof": "localhost:6053"}
_COREDNS_SCHEMES = {"tls": 853, "grpc": 443, "https": 443, "quic": 853}


@lru_cache(maxsize=256)
def pairs_in(name: str, text: str) -> tuple[KeyValue, ...]:
    """Reads one key of a ConfigMap. What cannot be read gives nothing."""
    if len(text) > _LONGEST_FILE or _NO_SETTINGS.search(name) or text.startswith(("#!", "-----BEGIN")):
        return ()
    if "corefile" in name.lower():
        return tuple(dict.fromkeys(_corefile(text)))
    if "\n" not in text.strip() and not text.lstrip().startswith("{") and "." not in name:
        return ((name, text.strip()),)  # a folder with one file for each setting, as Cilium has
    structured = () if _LINES_ONLY.search(name) else _structured(text)
    return structured or tuple(_lines(text))


def _structured(text: str) -> tuple[KeyValue, ...]:
    """Reads YAML and JSON from the parser's events, so that aliases and deep nesting cost nothing."""
    pairs: list[KeyValue] = []
    open_keys: list[str | None] = []  # for each open collection: the key being read, "" in a list, None between keys
    try:
        for event in yaml.parse(text.replace("\t", " "), _LOADER):
            if isinstance(event, yaml.CollectionStartEvent):
                if len(open_keys) > _DEEPEST:
                    return ()
                open_keys.append(None if isinstance(event, yaml.MappingStartEvent) else "")
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                open_keys.pop()
            elif isinstance(event, yaml.ScalarEvent) and open_keys:
                if open_keys[-1] is None:
                    open_keys[-1] = event.value or "_"
                    continue
                pairs.append((".".join(filter(None, open_keys)), event.value))
            if open_keys and open_keys[-1]:
                open_keys[-1] = None
    except (yaml.YAMLError, UnicodeError):
        return ()
    return tuple(pairs)


def _lines(text: str) -> Iterator[KeyValue]:
    section = ""
    for written in text.lstrip("\ufeff").splitlines():
        line = _COMMENT.sub("", written).strip()
        if header := _SECTION.fullmatch(line):
            section = header[1].strip().replace('"', "") + "."
        elif pair := _LINE.fullmatch(line):
            value = pair[2].rstrip(";,").strip()
            items = re.findall(r"""["']([^"']*)["']""", value) if value[:1] in "[\"'" else []
            # Options follow an address, as in `bind :443 ssl`.
            is_address = pair[1] in ("bind", "listen")
            for item in items or [value]:
                yield section + pair[1], item.partition(" ")[0] if is_address else item


def _corefile(text: str) -> Iterator[KeyValue]:
    depth = 0
    zones: list[str] = []
    addresses: list[str] = []
    for written in text.splitlines():
        line = re.sub(r"\{[$%][^}]*\}|\{\{.*?\}\}", "$VARIABLE", _COMMENT.sub("", written))
        words = line.replace("{", " ").replace("}", " ").split()
        if depth == 0 and words:
            zones, addresses = [word for word in words if not word.startswith("(")], []
        elif depth == 1 and words[:1] == ["bind"]:
            addresses += words[1:]
        elif depth == 1 and words and words[0] in _COREDNS_PLUGINS:
            yield f"{words[0]}.listen", words[1] if words[1:] else _COREDNS_PLUGINS[words[0]]
        depth += line.count("{") - line.count("}")
        if depth == 0 and "}" in line:
            yield from _dns_sockets(zones, addresses or [""])


def _dns_sockets(zones: list[str], addresses: list[str]) -> Iterator[KeyValue]:
    for zone in zones:
        scheme, _, rest = zone.rstrip(",").rpartition("://")
        port = rest.rpartition(":")[2] if ":" in rest else _COREDNS_SCHEMES.get(scheme, 53)
        protocols = ("udp",) if scheme == "quic" else ("tcp",) if scheme in _COREDNS_SCHEMES else ("udp", "tcp")
        for address in addresses:
            yield from (("dns.listen", f"{bracketed(address)}:{port}/{protocol}") for protocol in protocols)
