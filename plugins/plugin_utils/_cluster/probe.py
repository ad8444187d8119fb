"""Reads the nodes' sockets through the API server, with one short-lived pod on each."""

from __future__ import annotations

import secrets
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from ...module_utils._port_facts import Unreadable, build_facts
from .._core.hosts.probe_pod import LABEL, expiring_job, openshift_image, probe_pod
from .._core.hosts.reports import HostReport, Unread, parse_report
from .._core.hosts.socket_script import parse_output
from .._core.model.existing import Existing
from .._core.model.findings import Refusal
from .._core.model.objects import Obj, dig, entries, mapping, name_of
from .client import Api, ApiError

AT_ONCE = 20
_POLL_SECONDS = 0.5
# Pods that start within this time share one Job.
_JOB_SECONDS = 10
# While the run lives, it keeps moving each Job's deadline this far ahead.
_LEASE_SECONDS = 20
_RENEW_SECONDS = 2
# Both exist on every cluster, so that no namespace has to be made, and none can be left behind.
_NAMESPACES = ("default", "kube-system")
_KUBERNETES_IMAGE = "busybox:1.37"
_IMAGE_FAULTS = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "RegistryUnavailable")
_START_FAULTS = ("CreateContainerError", "CreateContainerConfigError", "RunContainerError", "StartError")

_FIX_IMAGE = "Set `berth_probe_image` to an image with `sh`, `cat` and `ls` that the nodes can pull, such as BusyBox."
_FIX_NODE = "Run again when the node's kubelet answers."
_FIX_RIGHTS = (
    "Let the account create, list and delete pods and jobs, and get pods/log, in a namespace that admits "
    "host-network pods, and name that one in `berth_probe_namespace`."
)

Readings = dict[str, HostReport | Unread]


class ProbeOptions(NamedTuple):
    image: str | None = None
    namespace: str | None = None
    timeout: float = 120  # seconds for each node
    at_once: int = AT_ONCE


def read_by_pod(api: Api, cluster: Existing, nodes: Sequence[str], options: ProbeOptions) -> Readings:
    """Returns each node's report, or why there is none. A fault of the cluster is such a reason, and is not raised."""
    readings: Readings = {name: why for name in nodes if (why := _cannot_run(cluster.get("Node", "", name)))}
    wanted = [name for name in nodes if name not in readings]
    if not wanted:
        return readings
    image = options.image or _default_image(api, cluster)
    if not image:
        return readings | dict.fromkeys(wanted, Unread("the cluster's own image for it was not found", _FIX_IMAGE))
    probe = _Probe(api, cluster, image, options)
    try:
        probe.read(wanted, readings)
    except Refusal as refusal:
        return dict.fromkeys(wanted, _refused(refusal)) | readings
    finally:
        probe.clean_up()
    return readings


class _Probe:
    def __init__(self, api: Api, cluster: Existing, image: str, options: ProbeOptions) -> None:
        self._api, self._cluster, self._image, self._options = api, cluster, image, options
        self._run = secrets.token_hex(6)
        self._namespace, self._owners = "", True
        self._jobs: list[tuple[float, Obj]] = []
        self._pods: dict[str, tuple[float, str]] = {}  # by node: when it was made, and its name
        self._ended = threading.Event()

    def read(self, nodes: Sequence[str], readings: Readings) -> None:
        self._choose_rights(nodes[0])
        threading.Thread(target=self._keep_jobs_alive, daemon=True).start()
        waiting = deque(nodes)
        while waiting or self._pods:
            if starting := [waiting.popleft() for _ in range(min(len(waiting), self._room))]:
                self._renew_job()
                refusals = zip(starting, self._api.each(self._start, starting), strict=True)
                readings.update({node: why for node, why in refusals if why})
            time.sleep(_POLL_SECONDS)
            pods = self._api.items("v1", "Pod", self._namespace, labelSelector=f"{LABEL}={self._run}")
            by_name = {name_of(pod): pod for pod in pods}
            running = [(node, by_name.get(name)) for node, (_, name) in self._pods.items()]
            results = zip(running, self._api.each(lambda pair: self._finish(*pair), running), strict=True)
            readings.update({node: result for (node, _), result in results if result})

    def clean_up(self) -> None:
        """Deletes what is left. What cannot be deleted now expires with its Job."""
        self._ended.set()
        with suppress(Refusal):
            self._api.each(lambda pod: self._delete("v1", "Pod", pod[1]), list(self._pods.values()))
        for _, job in self._jobs:
            with suppress(Refusal):
                self._delete("batch/v1", "Job", name_of(job))

    @property
    def _room(self) -> int:
        return self._options.at_once - len(self._pods)

    def _choose_rights(self, node: str) -> None:
        """Finds, by dry runs, the namespace that admits the most telling pod. Raises the refusal if none does."""
        refusals = []
        namespaces = (self._options.namespace,) if self._options.namespace else _NAMESPACES
        for owners, namespace in product((True, False), namespaces):
            self._owners, self._namespace = owners, namespace
            try:
                self._create(self._pod(node), dryRun="All")
                return
            except ApiError as error:
                # OpenShift 3.11 has no dry run. The real pod will tell.
                if error.status == 400 and "dryrun" in error.detail.lower():
                    return
                refusals += [] if owners else [error]
        raise refusals[0]

    def _pod(self, node: str) -> Obj:
        return probe_pod(self._run, node, self._image, self._owners, self._api.minor)

    def _renew_job(self) -> None:
        now = time.monotonic()
        if not self._jobs or now - self._jobs[-1][0] > _JOB_SECONDS:
            seconds = int(self._options.timeout) + 2 * _JOB_SECONDS
            self._jobs.append((now, self._create(expiring_job(self._run, self._image, seconds))))
            self._lease(*self._jobs[-1])

    def _keep_jobs_alive(self) -> None:
        while not self._ended.wait(_RENEW_SECONDS):
            for made, job in list(self._jobs):
                self._lease(made, job)

    def _lease(self, made: float, job: Obj) -> None:
        """Gives a Job a deadline that is near. An account that may not patch it leaves the distant one."""
        age = int(time.monotonic() - made)
        if age < job["spec"]["activeDeadlineSeconds"]:
            path = self._api.path("batch/v1", "Job", self._namespace, name_of(job))
            body = {"spec": {"activeDeadlineSeconds": age + _LEASE_SECONDS}}
            with suppress(Refusal):
                self._api.request("PATCH", path or "", body, {}, "application/merge-patch+json")

    def _start(self, node: str) -> Unread | None:
        pod, job = self._pod(node), self._jobs[-1][1]
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name_of(job), "uid": job["metadata"]["uid"]}
        pod["metadata"]["ownerReferences"] = [owner]
        try:
            self._pods[node] = time.monotonic(), name_of(self._create(pod))
        except ApiError as error:
            return _refused(error)
        return None

    def _finish(self, node: str, pod: Obj | None) -> HostReport | Unread | None:
        """Returns the node's result, once there is one. Its pod is deleted then."""
        started, name = self._pods[node]
        result = self._result(node, pod) if pod else Unread("its pod was deleted before it had answered", _FIX_NODE)
        if not result and time.monotonic() - started > self._options.timeout:
            result = Unread(f"its pod did not answer within {self._options.timeout:g} s", _FIX_NODE)
        if result:
            with suppress(ApiError):
                self._delete("v1", "Pod", name)
            del self._pods[node]
        return result

    def _result(self, node: str, pod: Obj) -> HostReport | Unread | None:
        if dig(pod, "spec", "hostNetwork") is not True:
            return Unread("admission took its pod out of the node's network", _FIX_RIGHTS)
        statuses = entries(pod, "status", "containerStatuses")
        state = next((mapping(status, "state") for status in statuses if status.get("name") == "probe"), {})
        ended = mapping(state, "terminated")
        reason = dig(state, "waiting", "reason") or ended.get("reason")
        if reason in _IMAGE_FAULTS:
            return Unread(f"the image {self._image} could not be pulled", _FIX_IMAGE)
        if reason in _START_FAULTS:
            detail = dig(state, "waiting", "message") or ended.get("message") or reason
            return Unread(f"its pod could not start ({str(detail)[-200:]})", _FIX_IMAGE)
        if dig(pod, "status", "phase") == "Failed" and not ended.get("startedAt"):
            fix = "Make room on the node, or name a namespace without a node selector in `berth_probe_namespace`."
            return Unread(f"the kubelet refused its pod ({dig(pod, 'status', 'reason')})", fix)
        return self._report(node, pod, ended) if ended else None

    def _report(self, node: str, pod: Obj, ended: Obj) -> HostReport | Unread:
        path = f"{self._api.path('v1', 'Pod', self._namespace, name_of(pod))}/log"
        try:
            log = self._api.raw("GET", path, None, {"container": "probe"}, {"Accept": "*/*"}).decode(errors="replace")
        except Refusal as refusal:
            if isinstance(refusal, ApiError) and refusal.status == 403:
                return _refused(refusal)
            return Unread("its kubelet did not hand over the pod's log", _FIX_NODE)
        if ended.get("exitCode"):
            said = log.strip() if 0 < len(log) < 200 else ended.get("reason")
            return Unread(f"its pod failed ({said})", _FIX_IMAGE)
        is_big_endian = dig(self._cluster.get("Node", "", node), "status", "nodeInfo", "architecture") == "s390x"
        try:
            reading = parse_output(log, "big" if is_big_endian else "little")
        except Unreadable as error:
            return Unread(f"its pod's log is of no use: {error}", "Run again, or read this node over SSH.")
        if dig(pod, "spec", "hostPID") is not True:
            # Root sees every process of its own pod, which says nothing of the node's.
            reading = reading._replace(is_root=False, pids={})
        return parse_report(node, build_facts(reading, compact=True))._replace(source="pod")

    def _create(self, obj: Obj, **query: str) -> Obj:
        path = self._api.path(obj["apiVersion"], obj["kind"], self._namespace)
        return self._api.request("POST", path or "", obj, query)

    def _delete(self, api_version: str, kind: str, name: str) -> None:
        path = self._api.path(api_version, kind, self._namespace, name)
        self._api.request("DELETE", path or "", {"propagationPolicy": "Background"})


def _cannot_run(node: Obj | None) -> Unread | None:
    if mapping(node, "metadata", "labels").get("kubernetes.io/os", "linux") != "linux":
        return Unread("berth reads only Linux nodes", "Keep the workloads to `kubernetes.io/os: linux`.")
    # A node that is merely not ready still runs host-network pods.
    if any((c.get("type"), c.get("status")) == ("Ready", "Unknown") for c in entries(node, "status", "conditions")):
        return Unread("the kubelet has stopped reporting", _FIX_NODE)
    return None


def _default_image(api: Api, cluster: Existing) -> str:
    if cluster.platform != "openshift":
        return _KUBERNETES_IMAGE
    try:
        tools = api.get(api.path("image.openshift.io/v1", "ImageStream", "openshift", "tools"))
    except Refusal:
        tools = None
    return openshift_image(tools, cluster)


def _refused(refusal: Refusal) -> Unread:
    if isinstance(refusal, ApiError) and refusal.status < 500:
        return Unread(f"the API server refused the probe ({refusal.detail})", _FIX_RIGHTS)
    return Unread(refusal.finding.cause, refusal.finding.fix)
