"""The filters take manifests as text, too."""

import json

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Refusal
from ansible_collections.berth.openshift.plugins.plugin_utils._runs import filters


def pod(name, **more):
    container = {"name": name, "image": name, "ports": [{"containerPort": 9440}], **more}
    spec = {"hostNetwork": True, "containers": [container]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "x"}, "spec": spec}


PODS = [pod("a"), pod("b", args=None)]
FORMS = {
    "helm": "---\n# Source: chart/empty.yaml\n---\n" + yaml.safe_dump_all(PODS),
    "no first marker": yaml.safe_dump_all(PODS),
    "several files": [yaml.safe_dump(one) for one in PODS],
    "JSON documents": "\n---\n".join(map(json.dumps, PODS)),
    "a YAML list": yaml.safe_dump(PODS),
    "a Python literal": repr(PODS),
}


@pytest.mark.parametrize("given", FORMS.values(), ids=FORMS)
def test_text(given):
    assert [(claim["workload"], claim["port"]) for claim in filters.host_ports(given)] == [("x/a", 9440), ("x/b", 9440)]
    assert [conflict["port"] for conflict in filters.port_conflicts(given)] == [9440]


def test_broken_text_names_its_line():
    with pytest.raises(Refusal, match="the text, line 3: not usable as YAML"):
        filters.host_ports("a: 1\n---\nb: c: d\n")


def test_a_pod_that_would_be_refused_still_has_ports_but_is_not_rendered():
    broken = pod("a", imagePullPolicy="always")
    assert [claim["port"] for claim in filters.host_ports(broken)] == [9440]
    with pytest.raises(filters.Faults, match="always is spelled Always"):
        filters.operator_workloads([{"name": "a", "manifests": [broken]}])


def test_a_shards_ports_may_have_numbers_as_keys():
    assigned = filters.assign_ports([{"name": "a", "ports": {8080: 8080, 8443: 8443}}])
    assert (assigned["default/a"]["http"], assigned["default/a"]["https"]) == (8080, 8443)


def test_a_pod_whose_metadata_is_no_mapping_has_no_annotations():
    assert filters.least_scc(pod("a") | {"metadata": "a"}, "a") == filters.least_scc(pod("a"), "a")
