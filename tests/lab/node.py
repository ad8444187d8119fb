"""The files that scripts/node.sh starts a node from."""

import json
from collections.abc import Sequence
from pathlib import Path

from .images import BUSYBOX_IMAGE
from .network import node_address

_CONTAINERD = f"""\
version = 2
# These would load kernel modules, probe the machine's disks or create /opt/containerd.
disabled_plugins = [
  "io.containerd.snapshotter.v1.aufs",
  "io.containerd.snapshotter.v1.btrfs",
  "io.containerd.snapshotter.v1.devmapper",
  "io.containerd.snapshotter.v1.zfs",
  "io.containerd.internal.v1.opt",
]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{BUSYBOX_IMAGE}"
disable_apparmor = true
restrict_oom_score_adj = true
cni.conf_dir = "/run/lab/cni"
"""

CLUSTER_DNS = "10.96.0.10"  # nothing answers there
_KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "clusterDNS": [CLUSTER_DNS],
    "cgroupDriver": "cgroupfs",
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "failSwapOn": False,
    "oomScoreAdj": 0,
    "makeIPTablesUtilChains": False,
    "volumePluginDir": "/var/lib/kubelet/volume-plugins",
    # No image can be pulled again, and the state of the machine's disk is no reason to evict.
    "imageGCHighThresholdPercent": 100,
    "evictionHard": {"memory.available": "0%"},
    "localStorageCapacityIsolation": False,
}

_SSHD = """\
HostKey /run/lab/ssh_key
AuthorizedKeysFile /run/lab/ssh_key.pub
PasswordAuthentication no
KbdInteractiveAuthentication no
Subsystem sftp internal-sftp
"""

# The kubelet is not Ready without a network plugin's configuration, although host-network pods never use it.
_CNI = {"cniVersion": "0.4.0", "name": "none", "plugins": [{"type": "loopback"}]}


def write_configuration(directory: Path, names: Sequence[str]) -> None:
    folder = directory / "node"
    (folder / "cni").mkdir(parents=True)
    (folder / "cni/none.conflist").write_text(json.dumps(_CNI))
    (folder / "containerd.toml").write_text(_CONTAINERD)
    (folder / "kubelet.json").write_text(json.dumps(_KUBELET))
    (folder / "sshd_config").write_text(_SSHD)
    hosts = ["127.0.0.1 localhost", "::1 localhost", *(f"{node_address(name)} {name}" for name in names)]
    (folder / "hosts").write_text("\n".join(hosts) + "\n")
