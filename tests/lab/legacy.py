"""What makes kube-apiserver 1.17 stand for OpenShift 3.11, whose Kubernetes is 1.11."""

from typing import Any

# apiextensions.k8s.io/v1 is later too, but the server reads its own definitions through it.
_LATER_APIS = ("coordination.k8s.io/v1", "coordination.k8s.io/v1beta1", "discovery.k8s.io/v1beta1")

API_SERVER_FLAGS = [
    "--feature-gates=ServerSideApply=false,DryRun=false",
    "--runtime-config=" + ",".join(f"{api}=false" for api in _LATER_APIS),
    "--insecure-port=0",
    # No controller runs to make a pod's account and token, lift a taint or remove a finalizer.
    "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
]

_OPENSHIFT_KINDS = (
    ("apps.openshift.io", "DeploymentConfig", "deploymentconfigs", "Namespaced"),
    ("route.openshift.io", "Route", "routes", "Namespaced"),
    ("security.openshift.io", "SecurityContextConstraints", "securitycontextconstraints", "Cluster"),
)


def definitions() -> list[dict[str, Any]]:
    """OpenShift's own kinds, which are stored as given: nothing validates them or acts on them."""
    return [
        {
            "apiVersion": "apiextensions.k8s.io/v1beta1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.{group}"},
            "spec": {
                "group": group,
                "version": "v1",
                "scope": scope,
                "names": {"kind": kind, "plural": plural},
                "subresources": {"status": {}},
            },
        }
        for group, kind, plural, scope in _OPENSHIFT_KINDS
    ]
