"""Where must-gather, Insights and troubleshoot.sh put a cluster's objects, and the kinds that their files leave out."""

from __future__ import annotations

import re

from ..model.objects import Obj

_CONFIG = "config.openshift.io/v1"
_RESOURCES = {
    "node": ("v1", "Node"),
    "pod": ("v1", "Pod"),
    "namespace": ("v1", "Namespace"),
    "service": ("v1", "Service"),
    "configmap": ("v1", "ConfigMap"),
    "event": ("v1", "Event"),
    "deployment": ("apps/v1", "Deployment"),
    "daemonset": ("apps/v1", "DaemonSet"),
    "statefulset": ("apps/v1", "StatefulSet"),
    "replicaset": ("apps/v1", "ReplicaSet"),
    "job": ("batch/v1", "Job"),
    "cronjob": ("batch/v1", "CronJob"),
    "ingresscontroller": ("operator.openshift.io/v1", "IngressController"),
    "machineconfigpool": ("machineconfiguration.openshift.io/v1", "MachineConfigPool"),
    "scheduler": (_CONFIG, "Scheduler"),
    "version": (_CONFIG, "ClusterVersion"),
    "infrastructure": (_CONFIG, "Infrastructure"),
    "network": (_CONFIG, "Network"),
    "ingres": (_CONFIG, "Ingress"),  # as with the others, less the last `s`
}
_KINDLESS = re.compile(
    r"/config/(node|schedulers|machineconfigpools)/[^/]+$"
    r"|/config/(pod)/[^/]+/[^/]+$"
    r"|/config/(version|infrastructure|network|ingress)\.json$"
    r"|/operator\.openshift\.io/(ingresscontroller)/"
    r"|/conditional/namespaces/[^/]+/(pods)/[^/]+/[^/]+$"
    r"|/cluster-resources/((?!ingress)\w+)(?:/[^/]+)?(?<!-errors)\.json$"
)
_INSIGHTS = re.compile(r"/config/(node/[^/]+|pod/[^/]+/[^/]+)\.json$|/insights-operator/gathers\.json$")
_OTHER_TOOLS = re.compile(r"/cluster-(scoped-)?resources/|/namespaces/[^/]+/(core|apps)/\w+\.yaml$")
# Large, and read by no check. Secrets are not even opened.
_UNREAD = re.compile(
    r"/(secrets|image-pull-secrets|endpoints|endpointslices|customresourcedefinitions|custom-resource-definitions"
    r"|apirequestcounts|imagestreams|images|templates|machineconfigs|controllerconfigs|clusterserviceversions"
    r"|installplans|packagemanifests|leases|auth-cani-list)(/[^/]+)?\.\w+$"
)
_MATTERS = re.compile(r"/(nodes?|pods?|deployments|daemonsets|statefulsets|ingresscontrollers?|services|routes)[/.]")
_JUDGED = (
    "(nodes|pods|deployments|daemonsets|statefulsets|replicasets|replicationcontrollers|deploymentconfigs|jobs|cronjobs"
    "|ingresscontrollers?|services|routes|namespaces|configmaps|securitycontextconstraints)"
)
# The tools also keep reports of their own in folders such as nodes/ and pods/.
_HOLDS_OBJECTS = re.compile(
    rf"/(core|apps|batch|\w+\.openshift\.io|cluster-resources)/{_JUDGED}(/[^/]+)?\.(yaml|json)$"
    r"|/namespaces/([^/]+/pods/)?(?P<name>[^/]+)/(?P=name)\.yaml$"
    r"|/config/(node|pod/[^/]+)/[^/]+\.json$"
)
_FAILURES = re.compile(rf"/cluster-resources/{_JUDGED}-errors\.json$")
_RBAC = {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"}


def is_of_insights(path: str) -> bool:
    return bool(_INSIGHTS.search(path))


def is_of_a_support_tool(path: str) -> bool:
    return is_of_insights(path) or bool(_OTHER_TOOLS.search(path))


def is_internal_form(document: object) -> bool:
    """Tells whether it is a list as early releases of `kubectl cluster-info dump` wrote it, with Go's field names."""
    return isinstance(document, dict) and "Items" in document and "kind" not in document


def sampled_kinds(path: str) -> set[str]:
    """Returns the kinds of which this file's tool keeps only a few.

    Taken for all there are, they would refuse sound pods.
    """
    if is_of_insights(path):
        return {*_RBAC, "SecurityContextConstraints"}
    return _RBAC if is_of_a_support_tool(path) else set()


def is_unread(path: str) -> bool:
    """Tells whether the file at this path is one that no check needs."""
    return bool(_UNREAD.search(path)) and not _MATTERS.search(path)


def holds_objects(path: str) -> bool:
    """Tells whether a support tool keeps objects that the checks read at this path, and nothing else."""
    return bool(_HOLDS_OBJECTS.search(path))


def holds_failures(path: str) -> bool:
    """Tells whether troubleshoot.sh notes at this path why it could not list objects that the checks read."""
    return bool(_FAILURES.search(path))


def type_at(path: str) -> Obj:
    """Returns the apiVersion and kind of the objects in the file at this path; empty when the path does not tell."""
    match = _KINDLESS.search(path)
    found = _RESOURCES.get(match[match.lastindex or 0].removesuffix("s")) if match else None
    return {"apiVersion": found[0], "kind": found[1]} if found else {}


def restore_metadata(document: object, path: str) -> None:
    """Gives an IngressController of an Insights archive its metadata back, in place.

    Insights keeps an IngressController's name beside its spec, and its namespace in the path.
    """
    match = re.search(r"/operator\.openshift\.io/ingresscontroller/([^/]+)/[^/]+$", path)
    if match and isinstance(document, dict) and "metadata" not in document and "name" in document:
        document["metadata"] = {"name": document.pop("name"), "namespace": match[1]}
