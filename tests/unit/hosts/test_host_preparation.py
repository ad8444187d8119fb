import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.preparation import prepare
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.nodes import Fleet, Node
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.plan import Bundle, Plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.sockets import Claim, Socket
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.workload import Workload

FLEET = Fleet(
    [
        Node("n1", {}, addresses=("10.0.0.2", "n1.example.com"), pod_networks=("10.128.0.0/24",)),
        Node("n2", {}, addresses=("10.0.0.3", "2001:db8::2"), pod_networks=("10.128.1.0/24",)),
    ]
)
CLUSTER = ["10.0.0.2/31", "10.128.0.0/23", "2001:db8::2/128"]


def claim(name, *socket, bound=True):
    return Claim(name, Socket(*socket), "written", "", bound=bound)


def on_n1(*claims, is_router=False, trusted=(), extra=(), fleet=FLEET):
    workload = Workload("Deployment", "ns", "a", {}, is_router=is_router, claims=claims, nodes=fleet.named(["n1"]))
    plan = Plan((Bundle("a", "", (), workloads=(workload,)),), fleet=fleet)
    return prepare(plan, {node.name: f"host-{node.name}" for node in fleet.nodes}, trusted, extra)


def test_a_shard():
    claims = [claim("http", 80), claim("metrics", 1935), claim("stats", 1936, bound=False)]
    claims.append(claim("sni", 10444, "TCP", "127.0.0.1"))
    assert on_n1(*claims, is_router=True, extra=[(7000, 7010, "UDP")]) == {
        "host-n1": {
            "reserve": [80, 1935, 1936, 10444],
            "open": [
                {"ports": ["80"], "protocol": "tcp"},
                {"ports": ["7000-7010"], "protocol": "udp"},
                {"ports": ["1935"], "protocol": "tcp", "sources": CLUSTER},
            ],
        },
        "host-n2": {"reserve": [], "open": []},
    }


@pytest.mark.parametrize(
    ("name", "internal"),
    [("stats", True), ("https-metrics", True), ("healthz", True), ("delivery", False), ("webhook", False), ("", False)],
)
def test_which_ports_stay_inside_the_cluster(name, internal):
    (rule,) = on_n1(claim(name, 9000), extra=[(1, 1, "tcp")])["host-n1"]["open"]
    assert (rule["ports"], "sources" in rule) == (["9000"], internal)


def test_trusted_sources_join_the_cluster():
    (rule,) = on_n1(claim("stats", 1936), trusted=["192.0.2.7"])["host-n1"]["open"]
    assert set(rule["sources"]) == {*CLUSTER, "192.0.2.7/32"}


def test_with_no_known_source_stats_stay_closed():
    assert on_n1(claim("stats", 1936), fleet=Fleet([Node("n1", {})]))["host-n1"]["open"] == []


def test_a_source_that_is_no_address():
    wanted = read_inventory(Given({"berth_trusted_sources": ["lb.example.com", "192.0.2.7/24"]}), {}, workloads=False)
    assert [finding.message for finding in wanted.findings] == [
        'berth_trusted_sources[0]: "lb.example.com" is not an address or network'
    ]
    assert wanted.settings.trusted_sources == ("192.0.2.0/24",)
