"""What a Service leads to while its pods are renumbered."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.service_bridge import bridge_of
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.stamps import applied_digest, stamped
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

BOTH = [("w", 81, "web"), ("interim-tcp-80", 80, "web")]


def service(ports):
    listed = [{"name": name, "port": port, "targetPort": target} for name, port, target in ports]
    spec = {"type": "ClusterIP", "selector": {"app": "a"}, "ports": listed}
    return stamped(new_object("v1", "Service", "a", "default", spec=spec), "ours")


def pods(ports, app="a"):
    container = {"ports": [{"name": name, "containerPort": number} for name, number in ports.items()]}
    template = {"metadata": {"labels": {"app": app}}, "spec": {"containers": [container]}}
    return [new_object("apps/v1", "Deployment", "a", "default", spec={"template": template})]


def ports_of(obj):
    return [tuple(port.values()) for port in obj["spec"]["ports"]]


@pytest.mark.parametrize(
    ("live", "old", "wanted", "rolling", "stalled"),
    [
        ([("w", 80, 80)], {"web": 80}, [("w", 81, 81)], BOTH, None),
        ([("w", 443, 80)], {"web": 80}, [("w", 443, 81)], [("w", 443, "web")], None),
        (BOTH, {"web": 81}, [("w", 81, 81)], BOTH, None),
        ([("80-tcp", 80, 80)], {"web": 80}, [("w", 81, 81)], [("w", 81, "web"), ("80-tcp", 80, "web")], None),
        ([("", 80, 80)], {"web": 80}, [("w", 81, 81)], BOTH, None),
        ([("w", 443, 80)], {"": 80}, [("w", 443, 81)], [("w", 443, 81)], [("w", 443, 80)]),
    ],
    ids=["shard", "target alone", "second run", "new names", "unnamed in the Service", "unnamed in the pod"],
)
def test_a_service_keeps_its_ports_until_the_old_pods_are_gone(live, old, wanted, rolling, stalled):
    bridge = bridge_of(service(wanted), service(live), pods(old), pods({"web": 81}))
    assert (ports_of(bridge.rolling), ports_of(bridge.stalled)) == (rolling, stalled or rolling)
    assert applied_digest(bridge.stalled) != applied_digest(service(wanted))


@pytest.mark.parametrize(
    ("live", "wanted", "new"),
    [
        (("w", 80, 80), ("w", 90, 80), pods({"web": 80})),
        (("w", 80, "web"), ("w", 80, "web"), pods({"web": 81})),
        (("w", 80, 80), ("w", 81, 81), pods({"web": 81}, app="other")),
    ],
    ids=["same target", "by name already", "other pods"],
)
def test_other_changes_need_no_bridge(live, wanted, new):
    assert bridge_of(service([wanted]), service([live]), pods({"web": 80}), new) is None


def test_a_node_port_stays_with_its_name():
    live, wanted = service([("w", 80, 80)]), service([("w", 81, 81)])
    live["spec"]["type"] = wanted["spec"]["type"] = "NodePort"
    live["spec"]["ports"][0]["nodePort"] = 30080
    assert ports_of(bridge_of(wanted, live, pods({"web": 80}), pods({"web": 81})).rolling) == [("w", 80, "web", 30080)]
