"""Generated inventories: nodes in pools, shards with keys and edits, and DaemonSet operators."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import yaml

Data = dict[str, Any]
MASTERS = [f"master{number}.example.com" for number in (1, 2, 3)]
_CONTAINER = "spec.template.spec.containers[0]"


class Site(NamedTuple):
    nodes: int
    pools: int
    shards: int
    operators: int = 0

    def members(self) -> dict[str, dict[str, Data]]:
        """The hosts of each pool, with their variables."""
        pools: dict[str, dict[str, Data]] = {f"pool{number}": {} for number in range(self.pools)}
        for number in range(self.nodes):
            pool = f"pool{number % self.pools}"
            pools[pool][node_name(number)] = {
                "ansible_host": node_address(number),
                "openshift_node_labels": {"pool": pool, "zone": f"zone{number % 3}"},
            }
        return pools

    def variables(self) -> Data:
        return {
            "ansible_user": "root",
            "openshift_release": "3.11",
            "openshift_master_default_subdomain": "apps.example.com",
            "openshift_hosted_router_edits": [{"action": "put", "key": "spec.minReadySeconds", "value": 5}],
            "openshift_hosted_routers": [self.shard(number) for number in range(self.shards)],
            "berth_operators": [self._operator(number) for number in range(self.operators)],
        }

    def shard(self, number: int) -> Data:
        """The first of a pool has 80 and 443, the second has written ports, and the others get theirs assigned."""
        ports = {0: ["80:80", "443:443"], 1: ["8080:8080", "8443:8443"]}.get(number // self.pools, "auto")
        return {
            "name": f"shard{number}",
            "replicas": 2,
            "selector": f"pool=pool{number % self.pools}",
            "ports": ports,
            "route_labels": f"shard=shard{number}",
            "edits": [
                {"action": "append", "key": f"{_CONTAINER}.env", "value": {"name": "ROUTER_THREADS", "value": 8}},
                {"action": "put", "key": f"{_CONTAINER}.resources.requests.memory", "value": "512Mi"},
            ],
        }

    def _operator(self, number: int) -> Data:
        """Every other one runs on all nodes."""
        return {
            "name": f"agent{number}",
            "namespace": f"agents{number % 10}",
            "kind": "DaemonSet",
            "image": f"registry.example.com/agent{number}:1",
            "host_network": True,
            "ports": {"metrics": "auto", "health": {"port": "auto", "address": "127.0.0.1"}},
            "args": ["--metrics-bind-address=:$(METRICS_PORT)", "--health-addr=127.0.0.1:$(HEALTH_PORT)"],
            **({"selector": f"pool=pool{number % self.pools}"} if number % 2 else {}),
        }


def node_name(number: int) -> str:
    return f"node{number:05}.example.com"


def node_address(number: int) -> str:
    return f"10.1.{number // 250}.{number % 250 + 1}"


def write_ini(site: Site, folder: Path) -> Path:
    """As openshift-ansible has it, with everything in one file."""
    members = site.members()
    lines = ["[OSEv3:children]", "masters", "nodes", "[masters]", *MASTERS, "[nodes:children]", "masters", *members]
    for pool, hosts in members.items():
        lines.append(f"[{pool}]")
        lines += [" ".join([host, *(f'{key}="{value}"' for key, value in own.items())]) for host, own in hosts.items()]
    lines += ["[OSEv3:vars]", *(f"{name}={value!r}" for name, value in site.variables().items())]
    return write_file(folder / "hosts.ini", "\n".join(lines) + "\n")


def write_yaml(site: Site, folder: Path) -> Path:
    """With the workloads in group_vars, and a host_vars file for each master."""
    masters = {"masters": {"hosts": dict.fromkeys(MASTERS)}}
    pools = {pool: {"hosts": hosts} for pool, hosts in site.members().items()}
    write_file(folder / "group_vars/OSEv3.yml", _as_yaml(site.variables()))
    for master in MASTERS:
        write_file(folder / f"host_vars/{master}.yml", _as_yaml({"openshift_schedulable": True}))
    groups = {"OSEv3": {"children": {"nodes": {"children": masters | pools}}}}
    return write_file(folder / "hosts.yml", _as_yaml(groups))


def write_variables(variables: Data, folder: Path) -> Path:
    """An inventory with no hosts."""
    return write_file(folder / "hosts.yml", _as_yaml({"all": {"vars": variables}}))


def write_file(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def _as_yaml(data: Data) -> str:
    # The round trip undoes shared values, which YAML would write as aliases.
    return yaml.dump(json.loads(json.dumps(data)), Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper))
