"""The processes and pods that have sockets open."""

import os
import re
from typing import Callable, Dict, List, NamedTuple, Optional, Sequence, Tuple

# A file's text by its path; empty when it cannot be read.
Reader = Callable[[str], str]

# systemd writes a UID with underscores. A static pod's is a hash of 32 digits.
_UID = r"([0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[0-9a-f]{32})"
# From another pod's cgroup namespace the path is relative, and may lack "kubepods".
_POD_CGROUP = re.compile(r"(?:kubepods|/\.\.)\S*[-/]pod" + _UID + r"\b")
_CONTAINER_CGROUP = re.compile(r"[0-9a-f]{64}")
_POD_MOUNT = re.compile(r"/pods/" + _UID + r"/(?:etc-hosts|containers/\S+) /(?:etc/hosts|dev/termination-log) ")


class Owner(NamedTuple):
    pid: Optional[int] = None
    process: Optional[str] = None
    pod_uid: Optional[str] = None
    other_pids: Tuple[int, ...] = ()


def socket_holders() -> Tuple[Dict[str, List[int]], bool]:
    """Returns the processes of each socket inode, and whether some process could not be read."""
    pids: Dict[str, List[int]] = {}
    denied = False
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        try:
            for inode in _sockets_of(pid):
                pids.setdefault(inode, []).append(pid)
        except PermissionError:
            denied = True
        except (FileNotFoundError, ProcessLookupError):  # it has just ended
            continue
    return pids, denied


def _sockets_of(pid: int) -> List[str]:
    inodes = []
    folder = os.open(f"/proc/{pid}/fd", os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in os.listdir(folder):
            try:
                target = os.readlink(name, dir_fd=folder)
            except FileNotFoundError:
                continue
            if target.startswith("socket:["):
                inodes.append(target[8:-1])
    finally:
        os.close(folder)
    return inodes


def owner_of(pids: Sequence[int], read: Reader) -> Owner:
    """Returns the owner of a socket: among its processes one in a pod, else the oldest.

    systemd only passes sockets on.
    """
    if not pids:
        return Owner()
    pods = {pid: pod_uid_of(pid, read) for pid in set(pids)}
    pid, *others = sorted(pods, key=lambda pid: (pods[pid] is None, pid == 1, pid))
    # A process chooses its own name, and the name ends up on a terminal.
    name = "".join(char if char.isprintable() else "?" for char in read(f"/proc/{pid}/comm").rstrip("\n"))
    return Owner(pid, name or None, pods[pid], tuple(sorted(others)))


def pod_uid_of(pid: int, read: Reader) -> Optional[str]:
    cgroups = read(f"/proc/{pid}/cgroup")
    found = _POD_CGROUP.search(cgroups)
    if not found and _CONTAINER_CGROUP.search(cgroups):
        # Without cgroupsPerQOS a pod has no cgroup, but the kubelet still mounts files from the pod's folder.
        found = _POD_MOUNT.search(read(f"/proc/{pid}/mountinfo"))
    return found.group(1).replace("_", "-") if found else None
