"""The pods that a controller gets, and what it may not share or change."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ingress_controller.checks import check_controllers
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ingress_controller.pods import deployment_of
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.sockets.claims import claims_of

from tests.unit.admission.support import existing

WORKERS = {"kubernetes.io/os": "linux", "node-role.kubernetes.io/worker": ""}
MASTERS = {"kubernetes.io/os": "linux", "node-role.kubernetes.io/master": ""}


def controller(name="side", status=None, **spec):
    namespace = "openshift-ingress-operator"
    return new_object("operator.openshift.io/v1", "IngressController", name, namespace, spec=spec, status=status)


def config(kind, **fields):
    return new_object("config.openshift.io/v1", kind, "cluster", **fields)


def published(kind="HostNetwork", **ports):
    return {"endpointPublishingStrategy": {"type": kind, "hostNetwork": ports}}


@pytest.mark.parametrize(
    ("subject", "ports"),
    [
        (controller(**published(httpPort=7080, httpsPort=0, statsPort=1937)), [7080, 443, 1937]),
        (controller(status=published()), [80, 443, 1936]),
        (controller(status=published(httpPort=81), **published(httpPort=82)), [82, 443, 1936]),
        (controller(**published(httpPort="x", httpsPort=[], statsPort=True)), [80, 443, 1936]),
        (controller(status=published("LoadBalancerService")), []),
        (controller(), []),
    ],
)
def test_host_ports(subject, ports):
    claims = claims_of(deployment_of(subject, existing()))
    assert [(claim.socket.port, claim.declared.port) for claim in claims] == [(port, port) for port in ports]


SINGLE_NODE = [
    config("Ingress", status={"defaultPlacement": "ControlPlane"}),
    config("Infrastructure", status={"controlPlaneTopology": "SingleReplica"}),
]


@pytest.mark.parametrize(
    ("spec", "there", "selector", "replicas"),
    [
        ({}, [], WORKERS, 2),
        ({}, SINGLE_NODE, MASTERS, 1),
        ({}, [deployment_of(controller("default"), existing(*SINGLE_NODE))], MASTERS, 1),
        ({"replicas": 0, "nodePlacement": {"nodeSelector": {"matchLabels": {"a": "b"}}}}, [], {"a": "b"}, 0),
        ({"nodePlacement": {"nodeSelector": {}}}, [], {}, 2),
    ],
)
def test_placement(spec, there, selector, replicas):
    made = deployment_of(controller("default", **spec), existing(*there))["spec"]
    assert (made["template"]["spec"]["nodeSelector"], made["replicas"]) == (selector, replicas)


@pytest.mark.parametrize(("release", "avoided"), [("4.12.9", False), ("4.13", True), (None, True)])
def test_remote_workers(release, avoided):
    assert ("remote-worker" in str(deployment_of(controller(), existing(release=release)))) == avoided


CLUSTER = config("Ingress", spec={"domain": "apps.test"})
LONG = ".".join(["a" * 60] * 4)


@pytest.mark.parametrize(
    ("planned", "there", "cause"),
    [
        ([("a", "a.apps.test"), ("default", "apps.test")], [CLUSTER, controller("a", domain="a.apps.test")], None),
        ([("a", "x.test"), ("b", "x.test")], [], "domain x.test is taken by IngressController a"),
        ([("a", "apps.test")], [CLUSTER], "domain apps.test is taken by IngressController default"),
        ([("a", "x.test")], [controller("b", {"domain": "x.test"})], "domain x.test is taken by IngressController b"),
        ([("a", "y.test")], [controller("a", domain="x.test")], "has the domain x.test, which cannot change to y.test"),
        ([("default", "y.test")], [CLUSTER], "has the domain apps.test, which cannot change"),
        ([("a", "x.test")], [controller("a", published("Private"))], "is published as Private, which cannot change"),
        ([("a", "x.test"), ("a", "y.test")], [], "two shards are named a"),
        ([("a", "")], [], "has no domain"),
        ([("a", "x_y.test")], [], "is not a DNS name"),
        ([("a", f"{LONG}a")], [], None),
        ([("ab", f"{LONG}a")], [], "has 244 characters, and that of IngressController ab may have 243"),
        ([("a" * 47, "x.test")], [], None),
        ([("a" * 48, "x.test")], [], "over 63 characters"),
    ],
)
def test_domains_and_names(planned, there, cause):
    controllers = [
        (controller(name, domain=domain, **published()), f"shards[{at}]") for at, (name, domain) in enumerate(planned)
    ]
    found = [
        (one.severity, one.where, cause in one.cause) for one in check_controllers(controllers, existing(*there), None)
    ]
    assert found == ([("error", controllers[-1][1], True)] if cause else [])


@pytest.mark.parametrize(("release", "findings"), [("3.11", 1), ("4.10.67", 1), ("4.11", 0), ("5.0", 0), (None, 0)])
def test_an_old_release_is_one_finding(release, findings):
    controllers = [(controller(name, domain=f"{name}.test", **published()), name) for name in "ab"]
    assert len(list(check_controllers(controllers, existing(), release))) == findings
