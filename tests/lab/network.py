"""A bridge in the hub and a link to each node. Every lab has the same addresses, and none has a route out."""

from .commands import execute
from .namespaces import Namespaces

NODE_NETWORK = "10.99.0.0/24"
HUB_ADDRESS = "10.99.0.1"
# A second address of the hub: a source that a node's firewall does not count as part of the cluster.
OUTSIDE_ADDRESS = "192.0.2.1"
SERVICE_NETWORK = "10.96.0.0/16"
# With no kube-proxy, the hub itself holds the address of the `kubernetes` Service.
API_SERVICE_ADDRESS = "10.96.0.1"


def node_address(name: str) -> str:
    return f"10.99.0.{10 + int(name.removeprefix('n'))}"


def set_up_hub(hub: Namespaces) -> None:
    _ip(
        hub,
        "link set lo up",
        # A bridge with no address of its own changes it as links join, and the nodes' ARP entries go stale.
        "link add lab address 02:00:0a:63:00:01 up type bridge",
        f"address add {HUB_ADDRESS}/24 dev lab",
        f"address add {API_SERVICE_ADDRESS}/32 dev lab",
        f"address add {OUTSIDE_ADDRESS}/32 dev lab",
    )


def connect(hub: Namespaces, node: Namespaces, name: str) -> None:
    _ip(hub, f"link add {name} type veth peer name eth0 netns {node.init.pid}", f"link set {name} master lab up")
    _ip(
        node,
        "link set lo up",
        "link set eth0 up",
        f"address add {node_address(name)}/24 dev eth0",
        f"route add {API_SERVICE_ADDRESS} via {HUB_ADDRESS}",
        f"route add {OUTSIDE_ADDRESS} via {HUB_ADDRESS}",
    )


def _ip(where: Namespaces, *lines: str) -> None:
    execute(where.enter_network(["ip", "-batch", "-"]), stdin="\n".join(lines) + "\n")
