"""Plans and audits of a snapshot that holds sockets."""

from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.files import Files
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site
from ansible_collections.berth.openshift.plugins.plugin_utils._runs.checking import audit
from ansible_collections.berth.openshift.plugins.plugin_utils._runs.workspace import Workspace

from tests.unit.planning.support import operator

HEADING = "Netid State  Recv-Q Send-Q Local Address:Port Peer Address:Port Process\n"


def node(name, pool="", *roles):
    labels = {"kubernetes.io/hostname": name, **{f"node-role.kubernetes.io/{role}": "" for role in roles}}
    annotations = {"machineconfiguration.openshift.io/currentConfig": f"rendered-{pool}-0a1b2c"} if pool else {}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels, "annotations": annotations},
    }


def sockets(name, *held, **fields):
    """Each socket is a port and its further fields."""
    usual = {"protocol": "TCP", "address": "0.0.0.0", "role": "listener", "pid": 7, "process": "squid"}
    return {
        "apiVersion": "berth.openshift/v1",
        "kind": "NodeSockets",
        "metadata": {"name": name},
        "read_at": "2026-01-02T03:04:05Z",
        "local_port_range": [32768, 60999],
        "reserved_ports": [],
        "owners_known": True,
        "sockets": [{**usual, "port": port, **more} for port, more in held],
        **fields,
    }


def workspace(folder, snapshot, workloads=True, **variables):
    variables |= {"berth_snapshot": snapshot, "berth_output_dir": str(folder / "out")}
    return Workspace(Given(variables, files=Files([folder])), [], False, workloads=workloads)


def planned(folder, snapshot, **ports):
    """Plans one workload with these ports on every node, and writes the output folder."""
    entry = operator("web", kind="DaemonSet", ports=ports)
    opened = workspace(folder, snapshot, berth_operators=[entry])
    return opened.report(opened.plan(Site(opened.wanted)).plan)


def audited(folder, snapshot):
    return audit(workspace(folder, snapshot, workloads=False), None).plan


def of_check(plan, check):
    return [finding for finding in plan.findings if finding.check == check]


def unseen(plan):
    return [skipped.reason for skipped in plan.skipped if skipped.check == "port-in-use"]
