"""Seeded cases that are played against the real scheduler, each on nodes of its own."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import kubernetes

from tests.lab import wait_for
from tests.unit.placement.support import Cluster

CASE = "scheduling-case"


@dataclass
class Case:
    name: str
    nodes: list
    holders: list
    planned: list
    cluster: Cluster = None  # before the plan is applied
    findings: list = field(default_factory=list)
    pods: dict = field(default_factory=dict)  # by workload, once the plan is applied
    eligible: dict = field(default_factory=dict)  # the predicted nodes, by workload
    surge_pod: dict = None

    @property
    def verdict(self):
        severities = {one.severity for one in self.findings}
        return next((severity for severity in ("error", "warning") if severity in severities), "clean")

    @property
    def has_pending_pod(self):
        return any(not node_of(pod) for pods in self.pods.values() for pod in pods)

    @property
    def surging(self):
        return self.planned[0]


def name_of(obj):
    return obj["metadata"]["name"]


def node_of(pod):
    return pod["spec"].get("nodeName")


def is_daemon(manifest):
    return manifest["kind"] == "DaemonSet"


class Api:
    def __init__(self, client, namespaces):
        self.namespaces = namespaces
        self.core, self.apps = kubernetes.client.CoreV1Api(client), kubernetes.client.AppsV1Api(client)

    def call(self, verb, kind, *arguments, **options):
        api = self.core if kind in ("pod", "node") else self.apps
        method = getattr(api, f"{verb}_{kind}" if kind == "node" else f"{verb}_namespaced_{kind}")
        return json.loads(method(*arguments, _preload_content=False, **options).read())

    def create(self, manifest):
        kind = "daemon_set" if is_daemon(manifest) else "deployment"
        self.call("create", kind, manifest["metadata"]["namespace"], manifest)

    def all(self, kind):
        typed = {"kind": kind.title().replace("_", "")}
        return [item | typed for name in self.namespaces for item in self.call("list", kind, name)["items"]]

    def settled_pods(self, manifests, extra=0):
        """Once the controllers have made every pod, and the scheduler has placed or refused each."""

        def settled():
            daemons = self.all("daemon_set")
            if not all(one["status"].get("observedGeneration") for one in daemons):
                return None
            wanted = sum(one["status"]["desiredNumberScheduled"] for one in daemons)
            wanted += extra + sum(one["spec"].get("replicas", 0) for one in manifests)
            pods = self.all("pod")
            return len(pods) == wanted and all(pod["status"].get("conditions") for pod in pods) and pods

        by_workload = defaultdict(list)
        for pod in wait_for(settled, "the scheduler to judge every pod", timeout=300):
            by_workload[pod["metadata"]["labels"]["app"]].append(pod)
        return by_workload

    def clear(self):
        for kind in ("deployment", "daemon_set", "replica_set", "pod"):
            for name in self.namespaces:
                self.call("delete_collection", kind, name, grace_period_seconds=0)
        self.call("delete_collection", "node", label_selector=CASE)


def played(lab, cases, play, namespaces, *others):
    """Makes the namespaces and the other objects, lets `play` fill in the cases, and clears the cluster again."""
    lab.apply(*namespaces, *others)
    names = list(map(name_of, namespaces))
    for name in names:
        wait_for(lambda name=name: lab.get("serviceaccounts", "-n", name)["items"], "the default account")
    with lab.hub(), kubernetes.config.new_client_from_config(str(lab.kubeconfig)) as client:
        api = Api(client, names)
        try:
            play(api, cases)
        finally:
            api.clear()
    print(sorted(Counter((case.verdict, "Pending" if case.has_pending_pod else "whole") for case in cases).items()))
    return cases


def assert_clean_plans_schedule_whole(cases):
    clean = [case for case in cases if case.verdict == "clean"]
    pending = [case.name for case in clean if case.has_pending_pod]
    assert pending == [], pending
    assert len(clean) > len(cases) / 5, len(clean)
