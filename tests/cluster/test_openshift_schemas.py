"""Rendered IngressControllers and SCCs against OpenShift's own definitions, on a real API server."""

import json
from pathlib import Path

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.least import least_scc
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ingress_controller.pods import (
    OPERATOR_NAMESPACE,
    deployment_of,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ingress_controller.variables import FIELDS

from tests.lab import Lab, LabError
from tests.unit.admission.support import existing, namespace, random_pod
from tests.unit.ingress_controller.support import CARRIED, MUTUAL_TLS, POD, env, put, render

DEFINITIONS = Path(__file__).resolve().parents[3] / "shared/crds"
pytestmark = pytest.mark.skipif(not DEFINITIONS.is_dir(), reason="OpenShift's definitions, ../shared/crds, are absent")


@pytest.fixture(scope="module")
def dry_run(lab_available):
    # A lab of its own: with these definitions, any other test's cluster would pass for OpenShift.
    with Lab.start(nodes=0) as lab:
        for kind in ("ingresscontrollers", "securitycontextconstraints"):
            lab.apply(json.loads((DEFINITIONS / f"{kind}.json").read_text()))
        lab.apply(namespace(OPERATOR_NAMESPACE), namespace("openshift-ingress"))
        lab.kubectl("wait", "customresourcedefinitions", "--all", "--for=condition=Established")

        def create(objects):
            text = "\n".join(map(json.dumps, objects))
            return lab.kubectl("create", "--dry-run=server", "--validate=strict", "-oname", "-f-", stdin=text).split()

        yield create


def test_every_mapped_variable(dry_run):
    annotated = {"ROUTER_ENABLE_HTTP2": "true", "ROUTER_DISABLE_HTTP2": "false", "ROUTER_HARD_STOP_AFTER": "1h"}
    cases = [*(variables for variables, _, _ in CARRIED), MUTUAL_TLS, annotated]
    assert {variable for case in cases for variable in case} == FIELDS.keys()
    placement = [put(f"{POD}.tolerations", [{"key": "infra", "operator": "Exists"}]), put(f"{POD}.nodeSelector", {})]
    controllers = [render(edits)[0] for edits in (*map(env, cases), placement)]
    print(f"{len(controllers)} controllers, {len(FIELDS)} variables")
    assert len(dry_run(controllers)) == len(controllers)
    assert len(dry_run([deployment_of(one, existing()) for one in controllers])) == len(controllers)


@pytest.mark.parametrize(("options", "refusal"), [({"threads": 4}, "unknown field"), ({"threadCount": 65}, "64")])
def test_the_server_refuses_a_wrong_field_or_value(dry_run, options, refusal):
    controller, _ = render()
    controller["spec"]["tuningOptions"] = options
    with pytest.raises(LabError, match=refusal):
        dry_run([controller])


def test_derived_sccs(dry_run):
    assert len(dry_run([least_scc(random_pod(seed), f"least-{seed}") for seed in range(50)])) == 50
