"""The sockets of OpenShift's HAProxy router, as its template and its command set them up.

A container is a router when it has the router's `ROUTER_SERVICE_*` variables or a `haproxy-router` image. Flags beat
variables, and an empty value counts as unset.

Each port, what sets it, and its default:
- `http`, `https`: `ROUTER_SERVICE_HTTP_PORT`, `ROUTER_SERVICE_HTTPS_PORT`; 80, 443
- `stats`: `--listen-addr` or `ROUTER_LISTEN_ADDR`, else `--stats-port` or `STATS_PORT`; 1936, also for 0; -1 is off
- `metrics`: the listen address, when its port differs from the stats port, which is then held but not bound; none
- `sni`, `no-sni`: `ROUTER_SERVICE_SNI_PORT`, `ROUTER_SERVICE_NO_SNI_PORT`; 10444, 10443 on loopback

The last two are gone when the image's tag, or else the cluster's release, is 4.10 or later. With `ROUTER_IP_V4_V6_MODE`
at `v6` or `v4v6` the wildcard is `::`, which counts as IPv4 too.
"""

from __future__ import annotations

from ..model.objects import Obj, entries
from ..model.release import Release, release_of_image
from ..model.router import DEFAULTS, FIRST_WITH_UNIX_SOCKETS, HAND_OFF, VARIABLES
from ..model.sockets import ANY_V4, ANY_V6, LOOPBACK, port_number
from .container_settings import ContainerSetting, ContainerSettings
from .listeners import Listener, local_address

_PUBLIC = ("http", "https")
# Not every ROUTER_SERVICE_*: the clients of a Service named router have ROUTER_SERVICE_HOST and _PORT.
_OWN_VARIABLES = ("ROUTER_SERVICE_NAME", "ROUTER_SERVICE_NAMESPACE", *(VARIABLES[port] for port in _PUBLIC + HAND_OFF))


def router_container(containers: list[Obj]) -> Obj | None:
    """Returns the container that runs the router, or None.

    Variables decide before images, because the logging sidecar runs the router's image too.
    """
    for container in containers:
        if any(variable.get("name") in _OWN_VARIABLES for variable in entries(container, "env")):
            return container
    return next((container for container in containers if "haproxy-router" in str(container.get("image"))), None)


def router_setting(settings: ContainerSettings, variable: str, flag: str = "") -> ContainerSetting | None:
    """Returns the flag or variable that decides one of the router's settings.

    Flags beat variables, and empty counts as unset.
    """
    for setting in (settings.flag(flag) if flag else None, settings.env.get(variable)):
        if setting and setting.value.strip():
            return setting
    return None


def router_listeners(container: Obj, settings: ContainerSettings, release: Release | None) -> list[Listener]:
    """Returns the sockets that a router's container opens."""
    name = str(container.get("name") or "")
    mode = router_setting(settings, "ROUTER_IP_V4_V6_MODE")
    wildcard = ANY_V6 if mode and mode.value in ("v6", "v4v6") else ANY_V4

    def listener(purpose: str, setting: ContainerSetting | None, address: str) -> Listener:
        if setting is None:
            return Listener(name, purpose, DEFAULTS[purpose], address, f"the default of {VARIABLES[purpose]}")
        number = port_number(setting.value.rpartition(":")[2])
        return Listener(name, purpose, number, address, setting.label, setting.text)

    def fixed(purposes: tuple[str, ...], address: str) -> list[Listener]:
        return [listener(purpose, router_setting(settings, VARIABLES[purpose]), address) for purpose in purposes]

    found = fixed(_PUBLIC, wildcard)
    stats_port = router_setting(settings, VARIABLES["stats"], "stats-port")
    if stats_port and stats_port.value == "0":  # HAProxy takes the default all the same
        stats_port = None
    stats = listener("stats", stats_port, wildcard)
    if listen := router_setting(settings, "ROUTER_LISTEN_ADDR", "listen-addr"):
        # Where HAProxy serves the port, and not the router process, the host part is dropped.
        host = local_address(listen.value.rpartition(":")[0]) if serves_metrics(settings) else None
        served = listener("stats", listen, wildcard if host in (None, ANY_V4) else str(host))
        if not stats_port or not stats.port:
            found.append(served)
        elif stats.port == served.port:
            found += [served, stats._replace(evidence="likely")]
        else:
            found += [stats._replace(bound=False), served._replace(purpose="metrics")]
    else:
        found.append(stats._replace(port=0) if stats_port and stats_port.value.startswith("-") else stats)
    if (release_of_image(str(container.get("image"))) or release or ()) < FIRST_WITH_UNIX_SOCKETS:
        found += fixed(HAND_OFF, LOOPBACK)
    return found


def serves_metrics(settings: ContainerSettings) -> bool:
    metrics_type = router_setting(settings, "ROUTER_METRICS_TYPE", "metrics-type")
    return metrics_type is not None and metrics_type.value == "haproxy"
