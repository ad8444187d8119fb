"""Chooses the proxy for an address by Go's rules, and opens the connections through it."""

from __future__ import annotations

import ipaddress
import re
import ssl
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from .._core.model.objects import Obj
from .kubeconfig import cluster_refusal

with suppress(ImportError):  # `connect` says how to install it
    import urllib3

CONNECTIONS = 8
_ENTRY = re.compile(r"\[(?P<v6>.*)\](?::(?P<v6_port>\d+))?|(?P<host>[^:]*):(?P<port>\d+)")


def proxy_for(url: str, cluster: Obj, environ: Mapping[str, str]) -> str:
    """Returns the proxy's URL; empty for a direct connection."""
    parts = urlsplit(url)
    proxy, direct = str(cluster.get("proxy-url") or ""), environ.get("K8S_AUTH_NO_PROXY", "")
    if not proxy:
        proxy = environ.get(f"{parts.scheme.upper()}_PROXY") or environ.get(f"{parts.scheme}_proxy", "")
        direct += f",localhost,127.0.0.0/8,::1,{environ.get('NO_PROXY') or environ.get('no_proxy', '')}"
    port = parts.port or (443 if parts.scheme == "https" else 80)
    entries = filter(None, map(str.strip, direct.lower().split(",")))
    if not proxy or any(_covers(entry, parts.hostname or "", port) for entry in entries):
        return ""
    return proxy if "://" in proxy else f"http://{proxy}"


def pool_for(url: str, cluster: Obj, environ: Mapping[str, str], context: ssl.SSLContext) -> urllib3.PoolManager:
    options: dict[str, Any] = {"maxsize": CONNECTIONS, "block": True}
    if url.startswith("https:"):
        options |= {"ssl_context": context, "cert_reqs": context.verify_mode}
        if name := cluster.get("tls-server-name"):
            options["server_hostname"] = name
    proxy = proxy_for(url, cluster, environ)
    if context.check_hostname and _is_urllib3_1():
        _let_urllib3_check_an_address(context, str(options.get("server_hostname") or urlsplit(url).hostname), proxy)
    if not proxy:
        return urllib3.PoolManager(**options)
    if proxy.startswith("socks"):
        from urllib3.contrib.socks import SOCKSProxyManager  # needs PySocks

        # Go leaves the name to the proxy. Behind a bastion, it often resolves only there.
        return SOCKSProxyManager(proxy.replace("socks5://", "socks5h://", 1), **options)
    parts = urlsplit(proxy)
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        options["proxy_headers"] = urllib3.make_headers(proxy_basic_auth=login)
    # Go checks the proxy's certificate against the same authorities as the server's.
    return urllib3.ProxyManager(proxy, proxy_ssl_context=context if parts.scheme == "https" else None, **options)


def _is_urllib3_1() -> bool:
    return not hasattr(urllib3, "BaseHTTPResponse")


def _let_urllib3_check_an_address(context: ssl.SSLContext, server: str, proxy: str) -> None:
    """Works round urllib3 1, which tells OpenSSL no IP address to check.

    It checks a server's certificate itself when OpenSSL does not, but never a proxy's.
    """
    if not proxy.startswith("https:"):
        context.check_hostname = not _is_address(server)
    elif _is_address(server) or _is_address(urlsplit(proxy).hostname or ""):
        cause = "urllib3 1 cannot check an IP address's certificate with an https:// proxy"
        raise cluster_refusal(cause, "Use host names, or run:\n  pip install 'urllib3>=2'")


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _covers(entry: str, host: str, port: int) -> bool:
    """Tells whether a NO_PROXY entry exempts the host and port."""
    if split := _ENTRY.fullmatch(entry):
        entry = split["v6"] or split["host"] or ""
        if int(split["v6_port"] or split["port"] or port) != port:
            return False
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        # A leading dot stands for the subdomains alone.
        return entry in ("*", host) or (bool(entry) and host.endswith(f".{entry.removeprefix('*').removeprefix('.')}"))
