"""What kubectl accepts and reports, berth does too."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.cluster.apply_support import bundle, errors, site_in


@pytest.fixture
def site(control_plane, request):
    with site_in(control_plane, request) as made:
        yield made


def test_any_text_arrives_whole(site):
    data = {"emoji": "ship 🚢 👩‍🚀", "escape": "\\ud83d\\udea2", "controls": "a\x7fb\x85 c\u2028 d\ufeff\uffff\t\x01é"}
    notes = bundle("operator/notes", [new_object("v1", "ConfigMap", "notes", site.namespace, data=data)])
    assert site.install(notes).findings == ()
    assert site.get("configmap", "notes")["data"] == data
    assert not site.install(notes).changed


@pytest.mark.parametrize("check_mode", [True, False])
def test_the_servers_warnings_are_passed_on(site, check_mode):
    site.install()
    shard = site.shard("a", 7201)
    shard.objects[0]["spec"]["template"]["spec"]["nodeSelector"] = {"beta.kubernetes.io/os": "linux"}
    (warning,) = site.install(shard, check_mode=check_mode).findings
    assert (warning.severity, warning.workloads) == ("warning", (f"{site.namespace}/a",))
    assert warning.cause.startswith(f"the API server warns about Deployment {site.namespace}/a: spec.template")
    assert warning.cause.endswith('deprecated since v1.14; use "kubernetes.io/os" instead')


def test_an_upgrade_whose_resource_uses_a_new_field_of_its_crd(site):
    def operator(**fields):
        spec = {"type": "object", "properties": {name: {"type": "integer"} for name in fields}}
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
        definition = {
            "group": "upgrade.example.com",
            "scope": "Namespaced",
            "names": {"kind": "Pool", "plural": "pools"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        crd = new_object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "pools.upgrade.example.com")
        pool = new_object("upgrade.example.com/v1", "Pool", "main", site.namespace, spec=fields)
        return bundle("operator/pools", [crd | {"spec": definition}, pool])

    assert site.install(operator(size=1)).findings == ()
    checked = site.install(operator(size=1, spare=2), check_mode=True, diff=True)
    assert [(finding.severity, finding.unchecked) for finding in checked.findings] == [("info", True)]
    assert "+     spec.spare: 2" in checked.diff
    assert errors(site.install(operator(size=1, spare=2))) == []
    assert site.get("pool", "main")["spec"] == {"size": 1, "spare": 2}
