import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.node_names import match_hosts
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.nodes import Fleet, Node


def node(name, *addresses, label=""):
    return Node(name, {"kubernetes.io/hostname": label} if label else {}, addresses=addresses)


CASES = {
    "name": ([node("n1")], {"N1.": []}, {"n1": "N1."}),
    "label": ([node("i-123", label="web")], {"web": []}, {"i-123": "web"}),
    "address": ([node("n1", "10.0.0.1")], {"web": ["10.0.0.1"]}, {"n1": "web"}),
    "IPv6 spelling": ([node("n1", "2001:db8::1")], {"web": ["[2001:DB8:0::1]"]}, {"n1": "web"}),
    "short host": ([node("n1.east")], {"n1": []}, {"n1.east": "n1"}),
    "short node": ([node("n1")], {"n1.east": []}, {"n1": "n1.east"}),
    "other domain": ([node("n1.east")], {"n1.west": []}, {}),
    "two nodes fit": ([node("n1.east"), node("n1.west")], {"n1": []}, {}),
    "two hosts fit": ([node("n1", "10.0.0.1")], {"a": ["10.0.0.1"], "b": ["10.0.0.1"]}, {}),
    "tunnel": ([node("n1", "127.0.0.1")], {"web": ["127.0.0.1"]}, {}),
    "address is not shortened": ([node("n1", "10.0.0.1")], {"10": []}, {}),
    "name beats address": ([node("n1", "10.0.0.1")], {"n1": [], "web": ["10.0.0.1"]}, {"n1": "n1"}),
}


@pytest.mark.parametrize(("nodes", "hosts", "matched"), CASES.values(), ids=CASES)
def test_matching(nodes, hosts, matched):
    assert match_hosts(Fleet(nodes), hosts) == matched
