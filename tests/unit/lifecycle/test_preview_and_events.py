"""What a preview keeps of an IngressController, and which events hold up a rollout."""

from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.take_over import as_applied
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.trouble import (
    event_trouble,
    standing_warnings,
)


def test_a_preview_keeps_what_only_a_person_set_and_drops_what_left_the_inventory():
    own = {"f:domain": {}, "f:replicas": {}, "f:tuningOptions": {"f:clientTimeout": {}}}
    by_hand = {"f:replicas": {}, "f:logging": {"f:access": {}}, "f:tuningOptions": {"f:threadCount": {}}}
    managers = [
        {"manager": "berth", "operation": "Apply", "fieldsV1": {"f:spec": own}},
        {"manager": "kubectl-edit", "operation": "Update", "fieldsV1": {"f:spec": by_hand}},
    ]
    tuning = {"clientTimeout": "1s", "threadCount": 8}
    live = {
        "apiVersion": "operator.openshift.io/v1",
        "kind": "IngressController",
        "metadata": {"managedFields": managers},
        "spec": {"domain": "a.test", "replicas": 3, "logging": {"access": {}}, "tuningOptions": tuning},
    }
    expected = {"domain": "b.test", "logging": {"access": {}}, "tuningOptions": {"threadCount": 8}}
    assert as_applied({"spec": {"domain": "b.test"}}, live)["spec"] == expected


def test_a_sandbox_that_cannot_be_made_is_named_with_its_node():
    told = [("Warning", "FailedCreatePodSandBox"), ("Normal", "SandboxChanged"), ("Warning", "FailedKillPod")]
    usual = {"metadata": {"name": "a"}, "message": "no CNI", "source": {"host": "n1"}}
    events = [usual | {"type": sort, "reason": reason} for sort, reason in told]
    assert standing_warnings([*events, usual | {"type": "Normal", "reason": "Pulling"}]) == []
    trouble = event_trouble(standing_warnings(events)[-1])
    assert (trouble.cause, trouble.patience) == ("FailedCreatePodSandBox on n1: no CNI", 90)
