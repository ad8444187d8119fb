"""Reads what the planner needs, with one paged list for each kind."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache, partial

from .._core.model.existing import Existing
from .._core.model.objects import Obj, dig
from .._core.model.release import release_of_cluster
from .client import Api, ApiError, suppress_status
from .records import read_records

RBAC = "rbac.authorization.k8s.io/v1"
API_VERSIONS = {
    "Pod": "v1",
    "Node": "v1",
    "Namespace": "v1",
    "Service": "v1",
    "ServiceAccount": "v1",
    "Deployment": "apps/v1",
    "DaemonSet": "apps/v1",
    "StatefulSet": "apps/v1",
    "PodDisruptionBudget": "policy/v1",
    "DeploymentConfig": "apps.openshift.io/v1",
    "IngressController": "operator.openshift.io/v1",
    "Route": "route.openshift.io/v1",
    "Scheduler": "config.openshift.io/v1",
    "Infrastructure": "config.openshift.io/v1",
    "SecurityContextConstraints": "security.openshift.io/v1",
    "PriorityClass": "scheduling.k8s.io/v1",
    "Role": RBAC,
    "RoleBinding": RBAC,
    "ClusterRole": RBAC,
    "ClusterRoleBinding": RBAC,
}
NOT_FINISHED = "status.phase!=Succeeded,status.phase!=Failed"


def observe(api: Api, kinds: Collection[str] | None = None) -> Existing:
    """Reads the cluster's objects of the kinds that the planner needs."""
    openshift = "SecurityContextConstraints" in api.resources(API_VERSIONS["SecurityContextConstraints"])
    if kinds is None:
        # RBAC matters only for who may use an SCC.
        kinds = [kind for kind, version in API_VERSIONS.items() if openshift or version != RBAC]
    chosen = [kind for kind in API_VERSIONS if kind in kinds]

    def discover(api_version: str) -> None:
        with suppress_status(403):
            api.resources(api_version)

    def read(kind: str) -> list[Obj] | str:
        selectors = {"fieldSelector": NOT_FINISHED} if kind == "Pod" else {}
        try:
            return api.items(API_VERSIONS[kind], kind, "", False, **selectors)
        except ApiError as error:
            if error.status != 403:
                raise
            return error.detail

    api.each(discover, {API_VERSIONS[kind] for kind in chosen})
    found = dict(zip(chosen, api.each(read, chosen), strict=True))
    return Existing(
        by_kind={kind: result for kind, result in found.items() if isinstance(result, list)},
        live=True,
        source=api.server,
        unreadable={kind: result for kind, result in found.items() if isinstance(result, str)},
        platform="openshift" if openshift else "kubernetes",
        release=_release(api) if openshift else None,
        kubernetes_version=api.version,
        records=read_records(api),
        read_secret=cache(partial(_secret, api)),
        read_config_map=cache(partial(_config_map, api)),
    )


def _secret(api: Api, namespace: str, name: str) -> Obj | str:
    try:
        return api.get(api.path("v1", "Secret", namespace, name)) or "does not exist yet"
    except ApiError as error:
        return f"could not be read: {error.detail}"


def _config_map(api: Api, namespace: str, name: str) -> Obj | str | None:
    try:
        return api.get(api.path("v1", "ConfigMap", namespace, name))
    except ApiError as error:
        return f"could not be read: {error.detail}"


def _release(api: Api) -> str | None:
    version = _readable(api, "/apis/config.openshift.io/v1/clusterversions/version")
    if release := release_of_cluster(version):
        return release
    if match := re.match(r"v(3\.\d+(\.\d+)?)", str(dig(_readable(api, "/version/openshift"), "gitVersion"))):
        return match[1]
    # OpenShift 3.N was built on Kubernetes 1.N.
    return f"3.{api.minor}" if api.minor <= 11 else None


def _readable(api: Api, path: str) -> Obj | None:
    with suppress_status(403):
        return api.get(path)
    return None
