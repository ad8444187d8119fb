"""The derived SCC admits its pod, and grants nothing that the pod can do without."""

import jsonschema
import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.constraints import (
    fault_that_breaks_admission,
    faults,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.least import least_scc
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.scc import filled_in, trapped, violations

from tests.unit.admission.support import pod, random_pod

LISTS = ("allowedCapabilities", "seccompProfiles", "volumes", "allowedUnsafeSysctls", "allowedFlexVolumes")
STRICTER = {
    "runAsUser": ("MustRunAsRange", "MustRunAsNonRoot"),
    **dict.fromkeys(("seLinuxContext", "fsGroup", "supplementalGroups"), ("MustRunAs",)),
}


def one_permission_less(scc):
    yield from ({field: False} for field, value in scc.items() if field.startswith("allow") and value is True)
    for field in LISTS:
        for item in scc.get(field, []):
            rest = [other for other in scc[field] if other != item]
            if item == "hostPath":  # the flag overrules the list
                yield {field: rest, "allowHostDirVolumePlugin": False}
            elif item != "none" and (rest or field != "allowedFlexVolumes"):  # an empty list allows every driver
                yield {field: rest}
    for field, kinds in STRICTER.items():
        own = scc[field]
        if own["type"] == "RunAsAny":
            yield from ({field: {"type": kind}} for kind in kinds)
        if len(spans := own.get("ranges", [])) > 1:
            yield from ({field: own | {"ranges": [one for one in spans if one != span]}} for span in spans)
        if "uidRangeMin" in own:
            yield {field: own | {"uidRangeMin": own["uidRangeMin"] + 1}}
            yield {field: own | {"uidRangeMax": own["uidRangeMax"] - 1}}


def removals_that_refuse(spec, ranges, scc):
    assert [*violations(spec, scc, ranges), *trapped(spec, scc), *faults(scc)] == [], spec
    assert fault_that_breaks_admission(scc) is None
    removals = list(one_permission_less(scc))
    for removal in removals:
        assert violations(spec, scc | removal, ranges) or trapped(spec, scc | removal), (removal, spec)
    return len(removals)


@pytest.mark.parametrize("knows_namespace", [False, True])
def test_the_reference_pods(verdicts, scc_schema, knows_namespace):
    validator, removals = jsonschema.Draft4Validator(scc_schema), 0
    for case in verdicts:
        ranges = case["namespace_annotations"]
        scc = least_scc(case["pod"], "least", ranges if knows_namespace else None)
        removals += removals_that_refuse(case["pod"], ranges, scc)
        validator.validate(scc | {"priority": 0})  # null is OpenAPI's `nullable`, which JSON Schema lacks
        assert scc.keys() <= scc_schema["properties"].keys()
    print(f"{len(verdicts)} pods, {removals} removals")
    assert removals > len(verdicts) == 400


def test_seeded_pods():
    assert sum(removals_that_refuse(spec, None, least_scc(spec, "least")) for spec in map(random_pod, range(300))) > 300


def test_host_ports_do_not_bring_the_host_network():
    scc = least_scc(pod(ports=[{"containerPort": 5775, "hostPort": 5775}]), "agent")
    assert [field for field, value in scc.items() if value is True] == ["allowHostPorts"]


@pytest.mark.parametrize(("keep", "uid"), [(True, None), (False, 1000650000)])
def test_the_images_own_user_can_be_kept(keep, uid):
    admitted = filled_in(pod(), least_scc(pod(), "agent", keep_image_user=keep), None)
    assert admitted["containers"][0]["securityContext"].get("runAsUser") == uid
