"""The ports of OpenShift's router, by a shard's names for them."""

from __future__ import annotations

VARIABLES = {
    "http": "ROUTER_SERVICE_HTTP_PORT",
    "https": "ROUTER_SERVICE_HTTPS_PORT",
    "stats": "STATS_PORT",
    "sni": "ROUTER_SERVICE_SNI_PORT",
    "no-sni": "ROUTER_SERVICE_NO_SNI_PORT",
}
DEFAULTS = {"http": 80, "https": 443, "stats": 1936, "metrics": 1935, "sni": 10444, "no-sni": 10443}
# HAProxy hands connections to itself on these two, over loopback. From this release on it uses Unix sockets.
HAND_OFF = ("sni", "no-sni")
FIRST_WITH_UNIX_SOCKETS = (4, 10)
