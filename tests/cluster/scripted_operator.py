"""A stand-in for the ingress operator, with the behaviour that was observed of the real one."""

import threading
from contextlib import contextmanager, suppress

from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.client import ApiError, connect
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import dig, new_object

from tests.lab import BUSYBOX_IMAGE

VERSION, NAMESPACE, ROUTERS = "operator.openshift.io/v1", "openshift-ingress-operator", "openshift-ingress"
FINALIZER = "ingresscontroller.operator.openshift.io/finalizer-ingresscontroller"
LABEL = "ingresscontroller.operator.openshift.io/deployment-ingresscontroller"
REFUSED_THREADS = 13
MERGE = "application/merge-patch+json"


def definition():
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
    names = {"kind": "IngressController", "plural": "ingresscontrollers"}
    spec = {"group": "operator.openshift.io", "scope": "Namespaced", "names": names, "versions": [version]}
    name = "ingresscontrollers.operator.openshift.io"
    return new_object("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, spec=spec)


def deployment(controller):
    name, spec = controller["metadata"]["name"], controller["spec"]
    port = spec["endpointPublishingStrategy"]["hostNetwork"]["httpPort"]
    env = {"ROUTER_SERVICE_NAME": name, "ROUTER_SERVICE_HTTP_PORT": port}
    env |= {"ROUTER_THREADS": dig(spec, "tuningOptions", "threadCount") or 4}
    env |= {"ROUTER_DEFAULT_CLIENT_TIMEOUT": dig(spec, "tuningOptions", "clientTimeout") or ""}
    container = {
        "name": "router",
        "image": BUSYBOX_IMAGE,
        "command": ["httpd", "-f", "-p", str(port)],
        "env": [{"name": variable, "value": str(value)} for variable, value in env.items()],
        "ports": [{"containerPort": port}],
    }
    certificate = {"name": "certificate", "secret": {"secretName": f"router-certs-{name}", "optional": True}}
    pod = {"hostNetwork": True, "containers": [container], "volumes": [certificate]}
    template = {"metadata": {"labels": {LABEL: name}}, "spec": pod}
    body = {"replicas": 1, "selector": {"matchLabels": {LABEL: name}}, "template": template}
    return new_object("apps/v1", "Deployment", f"router-{name}", ROUTERS, spec=body)


class Operator:
    def __init__(self, lab):
        self.api = connect(str(lab.kubeconfig), None, {})
        self.lag = 0  # rounds between admitting a spec and passing it on
        self._waited = 0

    def reconcile(self, controller):
        metadata, spec = controller["metadata"], controller["spec"]
        path = self.api.path(VERSION, "IngressController", NAMESPACE, metadata["name"])
        refused = dig(spec, "tuningOptions", "threadCount") == REFUSED_THREADS
        if metadata.get("deletionTimestamp"):
            self._send("PATCH", path, {"metadata": {"finalizers": None}})
        elif dig(controller, "status", "observedGeneration") != metadata["generation"]:
            admitted = {"type": "Admitted", "status": str(not refused), "message": "unlucky threads"}
            conditions = [admitted, {"type": "Available", "status": "True"}]
            status = {"observedGeneration": metadata["generation"], "availableReplicas": 1, "conditions": conditions}
            self._send("PATCH", f"{path}/status", {"status": status})
            self._waited = 0
        elif not metadata.get("finalizers"):
            # It stores the whole spec with its finalizer, as Go spells it.
            tuning = {"reloadInterval": "0s"} | spec.get("tuningOptions", {})
            tuning |= {"clientTimeout": "2m0s"} if tuning.get("clientTimeout") == "2m" else {}
            self._send("PATCH", path, {"metadata": {"finalizers": [FINALIZER]}, "spec": {"tuningOptions": tuning}})
        elif self._waited < self.lag:
            self._waited += 1
        # Without the clients' CA it leaves the Deployment as it is, and sets no condition.
        elif not refused and "clientTLS" not in spec:
            made = deployment(controller)
            target = self.api.path("apps/v1", "Deployment", ROUTERS, made["metadata"]["name"])
            self._send("PATCH", target, made, "application/apply-patch+yaml")

    def _send(self, method, path, body, content_type=MERGE):
        self.api.request(method, path, body, {"fieldManager": "ingress-operator"}, content_type)

    def run(self, stop):
        while not stop.wait(0.1):
            with suppress(ApiError):
                for controller in self.api.items(VERSION, "IngressController", NAMESPACE, False):
                    self.reconcile(controller)


@contextmanager
def operator_in(lab):
    """Use it inside the lab's hub."""
    lab.apply(definition(), *(new_object("v1", "Namespace", name) for name in (NAMESPACE, ROUTERS)))
    lab.kubectl("wait", "customresourcedefinitions", definition()["metadata"]["name"], "--for=condition=Established")
    operator, stop = Operator(lab), threading.Event()
    thread = threading.Thread(target=operator.run, args=(stop,))
    thread.start()
    try:
        yield operator
    finally:
        lab.kubectl("delete", "customresourcedefinitions", definition()["metadata"]["name"], check=False)
        stop.set()
        thread.join()
        lab.kubectl("delete", "deployments", "--all", "--namespace", ROUTERS, "--cascade=foreground")
