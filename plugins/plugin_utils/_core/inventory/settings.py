"""The table of settings: the variables that apply to a whole run, each defined once.

To add a setting, add one field to `Settings` and run `make docs` (`python -m tests.generated`). The field `foo` is then

- the variable `berth_foo`, and the option `foo` of every module and filter,
- `settings.foo` in the core, and `options.foo` in `_cluster`,
- in the modules' documentation, in docs/variables.md and in schemas/variables.json.

`setting.py` has the types. A variable with a reader of its own, such as a list of entries, is a row of
`_READ_ELSEWHERE`. The keys of its entries are written by hand, under `definitions` in the schema.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields

from ..model.programs import Program
from ..model.release import parse_release
from ..ports.registry_entries import RegistryEntry, read_site_entries
from ..reading.fields import Fields
from . import setting as types
from .programs import read_programs
from .setting import COUNT, FLAG, TEXT, Setting, choice, list_of, setting

ROUTER_KINDS = ("Deployment", "DeploymentConfig", "IngressController")


@dataclass(frozen=True)
class Settings:
    """The value of each setting in one run."""

    platform: str | None = setting(
        choice("openshift", "kubernetes"),
        None,
        "plan",
        "By default the cluster's or the snapshot's, and `openshift` with neither.",
    )
    router_kind: str = setting(choice(*ROUTER_KINDS), "Deployment", "plan", "What a shard is rendered as.")
    release: str | None = setting(
        types.RELEASE,
        None,
        "plan",
        "The OpenShift release, by default the cluster's. Quote it, since YAML reads 4.10 as 4.1.",
        variable="openshift_release",
        option="release",
        example="4.16",
    )
    image_tag: str = setting(
        types.WORD,
        "",
        "plan",
        "What `${version}` stands for in images. By default it follows the release, and is 4.22 with none.",
        variable="openshift_image_tag",
    )
    subdomain: str = setting(
        types.DOMAIN,
        "",
        "plan",
        "The domain of each shard that has none. Without one, a generated certificate covers the shard's Service.",
        variable="openshift_master_default_subdomain",
        option="subdomain",
    )
    default_selector: Mapping[str, str] | None = setting(
        types.LABELS,
        None,
        "plan",
        "The cluster's default node selector, where the cluster does not tell it.",
        variable="osm_default_node_selector",
    )
    site_entries: tuple[RegistryEntry, ...] = setting(
        list_of("reservation", read_site_entries),
        (),
        "plan",
        "The site's own entries for the port registry.",
        variable="berth_reserved_ports",
        example=[{"port": 9100, "owner": "node-exporter"}],
    )
    programs: tuple[Program, ...] = setting(
        list_of("program", read_programs),
        (),
        "plan",
        "The site's own entries for the catalogue of programs.",
        example=[{"name": "agent", "images": ["team/agent"], "ports": [{"port": 9440}]}],
    )
    source_ports: tuple[int, int] = setting(
        types.PORT_RANGE,
        (32768, 60999),
        "plan",
        "The source ports of a node that was not read.",
        variable="berth_source_port_range",
    )
    node_ports: tuple[int, int] = setting(
        types.PORT_RANGE, (30000, 32767), "plan", "The NodePort range.", variable="openshift_node_port_range"
    )
    api_port: int = setting(
        types.PORT, 8443, "plan", "The API server's port on 3.x masters.", variable="openshift_master_api_port"
    )
    dns_port: int = setting(
        types.PORT, 8053, "plan", "The DNS server's port on 3.x masters.", variable="openshift_master_dns_port"
    )
    strict: bool = setting(FLAG, False, "plan", "Makes every warning an error.")
    prune: bool = setting(FLAG, False, "plan", "Deletes the workloads that left the inventory.")
    output_dir: str = setting(TEXT, "berth-out", "plan", "Where the results go, from the current folder.")
    port_lock: str = setting(
        TEXT, "", "plan", "The file of assigned ports. By default `ports.lock.yml` in the output folder."
    )

    kubeconfig: str | None = setting(
        TEXT,
        None,
        "live",
        "The kubeconfig file. By default that of `K8S_AUTH_KUBECONFIG` or `KUBECONFIG`, else `~/.kube/config`.",
    )
    context: str | None = setting(TEXT, None, "live", "The kubeconfig's context. By default its current one.")
    cluster: str | None = setting(
        TEXT,
        None,
        "live",
        "The id or server of the only cluster that this inventory may change. By default the lock's.",
    )
    inventory_id: str = setting(
        types.NAME, "", "live", "Names this inventory in the cluster. By default berth makes one, and finds it again."
    )
    adopt: bool = setting(FLAG, False, "live", "Takes over objects of the same name that are not berth's.")
    save_snapshot: bool = setting(FLAG, False, "live", "Writes what was read from the cluster to `snapshot.json`.")
    check_hosts: bool = setting(FLAG, True, "live", "Whether berth connects to the nodes, to read and prepare them.")
    probe: str = setting(
        choice("ssh", "pod"), "ssh", "live", "How nodes are read: as hosts of the inventory, or through the API."
    )
    probe_image: str | None = setting(types.IMAGE, None, "live", "The image of the pods that read the nodes.")
    probe_namespace: str | None = setting(
        types.NAME, None, "live", "The namespace of those pods. By default `default`, else `kube-system`."
    )
    manage_reservations: bool = setting(
        FLAG, True, "live", "Reserves planned ports that are in a node's source-port range."
    )
    manage_firewall: bool = setting(
        FLAG,
        True,
        "live",
        "Opens the planned ports in each node's active firewall.",
        aliases=("r_openshift_hosted_router_firewall_enabled", "os_firewall_enabled"),
    )
    trusted_sources: tuple[str, ...] = setting(
        types.NETWORKS,
        (),
        "live",
        "Addresses and networks, besides the nodes and pods, that may reach stats and metrics ports.",
        example=["192.0.2.0/24"],
    )
    extra_allow: tuple[tuple[int, int, str], ...] = setting(  # first port, last port, protocol
        types.OPENINGS,
        (),
        "live",
        "Further ports to open on the shards' nodes.",
        variable="r_openshift_hosted_router_os_firewall_allow",
        example=[{"service": "extra", "port": "9000/tcp"}],
    )

    wait: bool = setting(FLAG, True, "apply", "Waits for the rollouts.", aliases=("openshift_hosted_router_wait",))
    settle: int = setting(COUNT, 20, "apply", "The seconds that a changed workload must stay up after its rollout.")
    timeout: float = setting(
        COUNT, 600, "apply", "The seconds to wait for a rollout's next pod, or for another install."
    )
    rollback: bool = setting(FLAG, True, "apply", "Undoes a rollout that fails.")
    delete_data: bool = setting(FLAG, False, "apply", "Lets prune and `uninstall` delete claims and volumes.")
    replace_certificates: bool = setting(
        FLAG, False, "apply", "Lets a self-signed certificate replace a shard's own when the inventory names none."
    )

    @property
    def prepares_nodes(self) -> bool:
        return self.check_hosts and (self.manage_reservations or self.manage_firewall)


_READ_ELSEWHERE = (
    Setting(
        list_of("shard"),
        None,
        "plan",
        "The router shards. By default one, named `router`; none if only `berth_operators` is set.",
        "openshift_hosted_routers",
        "routers",
        example=[{"name": "main"}, {"name": "side", "ports": "auto"}],
    ),
    Setting(
        types.EDITS, None, "plan", "Edits for every shard, before its own.", "openshift_hosted_router_edits", "edits"
    ),
    Setting(list_of("operator"), None, "plan", "Operator workloads: generated, or brought.", "berth_operators"),
    Setting(
        list_of("node"),
        None,
        "plan",
        "Node objects, or entries with `name`, `labels` and `taints`. They replace the inventory's nodes.",
        "berth_nodes",
    ),
    Setting(
        types.FILES,
        None,
        "plan",
        "Files or folders of objects that exist, as `kubectl get -o yaml` prints them.",
        "berth_snapshot",
    ),
    Setting(
        list_of("waiver"),
        None,
        "plan",
        "Findings to accept, each with `check` and `reason`, and optionally `workload` and `port`.",
        "berth_waive",
        example=[{"check": "port-unregistered", "reason": "on trial"}],
    ),
)


def _named(row: Setting, field_name: str = "") -> Setting:
    variable = row.variable or f"berth_{field_name}"
    implied = variable.removeprefix("berth_") if variable.startswith("berth_") else ""
    return row._replace(variable=variable, option=row.option or implied)


_FIELDS = {field.name: _named(field.metadata["setting"], field.name) for field in fields(Settings)}
TABLE = (*map(_named, _READ_ELSEWHERE), *_FIELDS.values())


def read_settings(variables: Fields) -> Settings:
    read = {
        name: row.type.read(variables, variables.first(row.variable, *row.aliases), row.default)
        for name, row in _FIELDS.items()
    }
    if not read["release"] and parse_release(read["image_tag"]):
        read["release"] = read["image_tag"].removeprefix("v")
    return Settings(**read)
