"""The variables that apply to the whole run."""

from __future__ import annotations

import ipaddress
import re
from typing import Any, NamedTuple

from ..model.release import parse_release
from ..model.wording import show
from ..ports.registry import Entry, read_site_entries
from ..reading import values
from ..reading.fields import Fields
from ..reading.values import Unusable

ROUTER_KINDS = ("Deployment", "DeploymentConfig", "IngressController")


class Settings(NamedTuple):
    platform: str | None
    router_kind: str
    release: str | None
    image_tag: str
    subdomain: str
    default_selector: dict[str, str] | None
    site_entries: tuple[Entry, ...]
    source_ports: tuple[int, int]
    node_ports: tuple[int, int]
    api_port: int
    dns_port: int
    output_dir: str
    port_lock: str
    save_snapshot: bool
    kubeconfig: str | None
    context: str | None
    inventory_id: str
    strict: bool
    wait: bool
    timeout: int
    rollback: bool
    prune: bool
    adopt: bool
    check_hosts: bool
    manage_reservations: bool
    manage_firewall: bool
    trusted_sources: tuple[str, ...]
    extra_allow: tuple[tuple[int, int, str], ...]  # first port, last port, protocol

    @property
    def prepares_nodes(self) -> bool:
        return self.check_hosts and (self.manage_reservations or self.manage_firewall)


def read_settings(variables: Fields) -> Settings:
    get = variables.get
    image_tag = get("openshift_image_tag", values.word, "")
    firewall = variables.first(
        "berth_manage_firewall", "r_openshift_hosted_router_firewall_enabled", "os_firewall_enabled"
    )
    return Settings(
        platform=get("berth_platform", values.one_of("openshift", "kubernetes"), None),
        router_kind=get("berth_router_kind", values.one_of(*ROUTER_KINDS), "Deployment"),
        release=_release(variables) or (image_tag.removeprefix("v") if parse_release(image_tag) else None),
        image_tag=image_tag,
        subdomain=get("openshift_master_default_subdomain", values.domain, ""),
        default_selector=get("osm_default_node_selector", values.label_map, None),
        site_entries=read_site_entries(variables, "berth_reserved_ports"),
        source_ports=get("berth_source_port_range", values.port_range, (32768, 60999)),
        node_ports=get("openshift_node_port_range", values.port_range, (30000, 32767)),
        api_port=get("openshift_master_api_port", values.port, 8443),
        dns_port=get("openshift_master_dns_port", values.port, 8053),
        output_dir=get("berth_output_dir", values.text, "berth-out"),
        port_lock=get("berth_port_lock", values.text, ""),
        save_snapshot=get("berth_save_snapshot", values.flag, False),
        kubeconfig=get("berth_kubeconfig", values.text, None),
        context=get("berth_context", values.text, None),
        inventory_id=get("berth_inventory_id", values.dns_label, ""),
        strict=get("berth_strict", values.flag, False),
        wait=get(variables.first("berth_wait", "openshift_hosted_router_wait"), values.flag, True),
        timeout=get("berth_timeout", values.count, 600),
        rollback=get("berth_rollback", values.flag, True),
        prune=get("berth_prune", values.flag, False),
        adopt=get("berth_adopt", values.flag, False),
        check_hosts=get("berth_check_hosts", values.flag, True),
        manage_reservations=get("berth_manage_reservations", values.flag, True),
        manage_firewall=get(firewall, values.flag, True),
        trusted_sources=tuple(variables.each("berth_trusted_sources", _network, values.comma_items)),
        extra_allow=tuple(variables.each("r_openshift_hosted_router_os_firewall_allow", _allowed)),
    )


def _release(variables: Fields) -> str | None:
    name = "openshift_release"
    given = variables.given.get(name)
    if isinstance(given, float) and given in (3.1, 4.1, 4.2):
        cause = f"it arrived as the number {given}, which is also how an unquoted {given}0 arrives"
        variables.report(name, cause, f'Quote it:\n  {name}: "{given}0"   # or "{given}"', "warning")
    return variables.get(name, _release_text, None)


def _release_text(value: Any) -> str:
    if not parse_release(values.word(value)):
        raise Unusable(f"{show(value)} is not an OpenShift release", 'Write one such as "3.11" or "4.16".')
    return values.word(value).removeprefix("v")


def _network(value: Any) -> str:
    try:
        return str(ipaddress.ip_network(values.word(value), strict=False))
    except ValueError:
        raise Unusable(f"{show(value)} is not an address or network", "Write it like 192.0.2.0/24.") from None


def _allowed(value: Any) -> tuple[int, int, str] | None:
    entry = value if isinstance(value, dict) else {"port": value}
    if not values.flag(entry.get("cond", True)):
        return None
    ports, _, protocol = re.sub(r"\s", "", values.word(entry.get("port"))).partition("/")
    return (*values.port_range(ports), values.protocol(protocol or "tcp"))
