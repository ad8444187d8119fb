"""A real Kubernetes cluster in namespaces on this machine. docs/evidence.md says what it leaves out.

Tests under tests/cluster get one from the session fixtures `lab` (nodes n1 and n2), `control_plane` (no kubelets:
create Node objects and the real scheduler uses them) and `legacy_lab` (an API server that stands for OpenShift 3.11).

    with Lab.start(nodes=2) as lab:                    # nodes=0, legacy=True; Lab.attach(folder) joins a running one
        lab.kubectl("get", "nodes")                    # standard output; LabError on failure
        lab.apply({"apiVersion": "v1", ...}, ...)
        lab.get("pods", "-n", "default")               # parsed JSON
        lab.run(["ansible-playbook", "-i", lab.inventory, ...], env={...}, check=False)   # in the hub
        lab.on_node("n1", "ss -ltn")                   # text runs through sh; both return a CompletedProcess
        with lab.background("n1", ["busybox", "httpd", "-f", "-p", "8080"]): ...
        with lab.hub():                                # this thread and its children use the hub's network
            kubernetes.config.new_client_from_config(str(lab.kubeconfig))
            socket.create_connection((lab.addresses["n1"], 80))
        lab.host_vars("n1")                            # SSH variables for an inventory of your own
        lab.service_account_kubeconfig("reader", rules=[{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}])
        lab.restart_api_server()                       # or stop_api_server() and start_api_server()
        lab.start_firewall("n1", "firewalld")          # or "iptables"; stop_firewall("n1")

The control plane runs in the hub, a network namespace at 10.99.0.1 with a bridge to the nodes, from 10.99.0.11 on.
Nothing has a route out, and several labs can run at once. Each node has its own network, processes, /etc, /run and
/var/lib. A lab ends with the process that started it, even if that is killed. It pulls no images.

Only the hub reaches the API server and the nodes. Only pods with `hostNetwork: true` run. The images are
BUSYBOX_IMAGE (`httpd -f -p PORT` answers /, /healthz, /readyz and /metrics) and ROUTER_IMAGE, a stand-in for the 4.9
router whose every answer is its ROUTER_SERVICE_NAME and a newline.

From a shell: `python -m tests.lab {install,up,down,status,run,node,firewall,restart-api-server}`.
"""

from .commands import LabError, wait_for
from .images import BUSYBOX_IMAGE, ROUTER_IMAGE, UNIX_SOCKET_ROUTER_IMAGE
from .lab import Lab
from .network import HUB_ADDRESS, NODE_NETWORK, OUTSIDE_ADDRESS
from .pki import self_signed
from .software import install, why_unavailable

__all__ = [
    "BUSYBOX_IMAGE",
    "HUB_ADDRESS",
    "NODE_NETWORK",
    "OUTSIDE_ADDRESS",
    "ROUTER_IMAGE",
    "UNIX_SOCKET_ROUTER_IMAGE",
    "Lab",
    "LabError",
    "install",
    "self_signed",
    "wait_for",
    "why_unavailable",
]
