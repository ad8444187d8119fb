"""The faults of a DeploymentConfig's rollout that its own status does not show."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.deployment_configs import config_trouble
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import identity_of, new_object

CONFIG = new_object("apps.openshift.io/v1", "DeploymentConfig", "router", "default", spec={})
CONFIG["status"] = {"observedGeneration": 1, "latestVersion": 3}
REFUSED = {"type": "ReplicaFailure", "status": "True", "message": "unable to validate against any SCC"}
NO_NODE = {"type": "PodScheduled", "reason": "Unschedulable", "message": "0/3 nodes are available"}


def replication(version, phase, *conditions):
    made = new_object("v1", "ReplicationController", f"router-{version}", "default")
    made["metadata"]["annotations"] = {"openshift.io/deployment.phase": phase}
    return made | {"status": {"conditions": list(conditions)}}


def deployer(*conditions):
    return new_object("v1", "Pod", "router-3-deploy", "default", status={"conditions": list(conditions)})


@pytest.mark.parametrize(
    ("objects", "cause"),
    [
        ([replication(3, "Running", REFUSED)], "router-3 has its pods refused: unable to validate against any SCC"),
        ([replication(3, "Pending"), deployer(NO_NODE)], "deployer is stuck: pod router-3-deploy cannot be scheduled"),
        ([replication(2, "Failed", REFUSED), replication(3, "Pending"), deployer()], None),
        ([], None),
    ],
)
def test_the_latest_version_is_asked(objects, cause):
    by_identity = {identity_of(obj): obj for obj in objects}
    trouble = config_trouble(CONFIG, lambda obj: by_identity.get(identity_of(obj)))
    assert cause in trouble.cause if cause else trouble is None
