"""How a DeploymentConfig's rollout fails (openshift/openshift-controller-manager, pkg/apps).

A deployer pod scales the ReplicationController of each version, and the config's status shows the faults of neither.
"""

from __future__ import annotations

from collections.abc import Callable

from ..model.marks import annotation_of
from ..model.objects import Obj, dig, name_of, namespace_of, new_object
from .health import condition, progress_of
from .trouble import REFUSED, Trouble, pod_trouble

KIND = "DeploymentConfig"
_ENDED_BADLY = ("ProgressDeadlineExceeded", "RolloutCancelled")


def has_failed(obj: Obj | None) -> bool:
    """Tells whether it is a config whose latest rollout failed.

    Its controller starts no other for the same template.
    """
    if not obj or obj["kind"] != KIND or dig(obj, "spec", "paused"):
        return False
    return condition(obj, "Progressing").get("reason") in _ENDED_BADLY


def new_rollout(config: Obj) -> Obj:
    """Returns the request that `oc rollout latest` sends to the config's `instantiate`."""
    return {"apiVersion": config["apiVersion"], "kind": "DeploymentRequest", "name": name_of(config), "force": True}


def config_trouble(config: Obj, find: Callable[[Obj], Obj | None]) -> Trouble | None:
    """Returns why a DeploymentConfig's rollout does not finish, or None."""
    if config["kind"] != KIND or not progress_of(config).observed:
        return None
    name, namespace = f"{name_of(config)}-{dig(config, 'status', 'latestVersion')}", namespace_of(config)
    replication = find(new_object("v1", "ReplicationController", name, namespace)) or {}
    if (refused := condition(replication, "ReplicaFailure")).get("status") == "True":
        return Trouble(f"ReplicationController {name} has its pods refused: {refused.get('message')}", REFUSED, 10)
    if annotation_of(replication, "openshift.io/deployment.phase") in ("New", "Pending"):
        deployer = find(new_object("v1", "Pod", f"{name}-deploy", namespace))
        if trouble := deployer and pod_trouble(deployer):
            fix = f"{trouble.fix} The deployer has the shard's selector and tolerations, and spec.strategy.resources."
            return trouble._replace(cause=f"its deployer is stuck: {trouble.cause}", fix=fix, sort="")
    if condition(config, "Progressing").get("reason") == "RolloutCancelled":
        return Trouble(f"its rollout {name} was cancelled", "Run `install` again to start another.", 10)
    return None
