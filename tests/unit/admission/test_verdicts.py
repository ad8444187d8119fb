"""Agreement with OpenShift's own admission code, on 400 pods and 23 SCCs."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission import constraints
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.decision import PodRequest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.remedies import widening
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.scc import (
    filled_in,
    trapped,
    violations,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.stock import stock_sccs

from tests.unit.admission.support import chosen

DEFAULT = "restricted-v2 restricted-v3"
USABLE = {
    "default": DEFAULT,
    "anyuid": f"{DEFAULT} anyuid nonroot-v2",
    "host": f"{DEFAULT} hostnetwork hostnetwork-v2 hostaccess hostmount-anyuid hostmount-anyuid-v2 nonroot restricted"
    " privileged",
    "hpp": "restricted hpp-before hpp-after",
    "ties": "restricted-v2 a-twin x-readonly x-no-token x-star x-spc x-priv-noesc",
    "all": "",
}


def paths(case, scc):
    return sorted({found.path for found in violations(case["pod"], scc, case["namespace_annotations"])})


def test_every_verdict_and_failing_path(sccs, verdicts):
    assert len(sccs) * len(verdicts) == 9200
    for case in verdicts:
        expected = {name: [] for name in case["admitted_by"]} | case["rejected"]
        assert {name: paths(case, scc) for name, scc in sccs.items()} == expected, case["pod"]


@pytest.mark.parametrize("group", USABLE)
def test_the_chosen_scc(sccs, verdicts, group):
    usable = [sccs[name] for name in USABLE[group].split() or sccs]
    for case in verdicts:
        winner = chosen(case["pod"], usable, case["namespace_annotations"])
        assert (winner and winner["metadata"]["name"]) == case["chosen"][group], case["pod"]


def test_the_escalation_trap(sccs, verdicts):
    for case in verdicts:
        sprung = [name for name in case["admitted_by"] if trapped(case["pod"], sccs[name])]
        assert sorted(sprung) == sorted(case.get("invalid_after_defaulting", [])), case["pod"]


def test_an_scc_admits_what_it_filled_in(sccs, verdicts):
    for case in verdicts:
        for name in case["admitted_by"]:
            pod = filled_in(case["pod"], sccs[name], case["namespace_annotations"])
            assert violations(pod, sccs[name], case["namespace_annotations"]) == []


def test_the_stock_table_judges_and_ranks_like_the_real_sccs(sccs, verdicts):
    stock = stock_sccs(None)
    assert len(stock) == 13
    for name, scc in stock.items():
        assert constraints.rank(scc) == constraints.rank(sccs[name])
        for case in verdicts:
            assert paths(case, scc) == case["rejected"].get(name, []), (name, case["pod"])


def test_the_suggested_change_gives_a_valid_scc_that_admits_the_pod(sccs, verdicts):
    for case in verdicts:
        request = PodRequest(case["pod"], {}, "ns", case["namespace_annotations"], "account", None)
        for name in case["rejected"]:
            wider = sccs[name] | widening(request, sccs[name])
            assert [*request.refusals(wider), *trapped(case["pod"], wider), *constraints.faults(wider)] == [], name
