"""What the lab needs from the machine, and installing it."""

import fcntl
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .commands import SYSTEM_PATH, LabError, execute

# Looked for by program, so that another build, such as Docker's containerd, is used and not replaced.
_DEBIAN_PACKAGES = {
    "containerd": "containerd",
    "runc": "runc",
    "busybox": "busybox-static",
    "ip": "iproute2",
    "sshd": "openssh-server",
    "ssh": "openssh-client",
    "haproxy": "haproxy",
    "curl": "curl",
    "iptables": "iptables",
    "nft": "nftables",
    "firewalld": "firewalld",
    "dbus-daemon": "dbus",
    "sysctl": "procps",
    "chromium": "chromium",  # for tests/browser
}
_UNITS = {
    "containerd": ("containerd.service",),
    "openssh-server": ("ssh.service", "ssh.socket"),
    "haproxy": ("haproxy.service",),
    "nftables": ("nftables.service",),
    "firewalld": ("firewalld.service",),
}
_CAP_SYS_ADMIN = 1 << 21


def cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "berth-lab"


@dataclass(frozen=True)
class Prefix:
    name: str
    specs: tuple[str, ...]

    @property
    def bin(self) -> Path:
        return cache() / self.name / "bin"

    @property
    def receipt(self) -> Path:
        """Written last, so that an interrupted installation is done again."""
        return cache() / self.name / "installed"

    @property
    def installed(self) -> bool:
        return self.receipt.exists() and tuple(self.receipt.read_text().split()) == self.specs


CURRENT = Prefix(
    "kubernetes-1.34", ("kubernetes-server=1.34", "kubernetes-node=1.34", "kubernetes-client=1.34", "etcd")
)
LEGACY = Prefix("kubernetes-1.17", ("kubernetes-server=1.17.5",))
RENDERERS = Prefix("renderers", ("kubernetes-helm", "kustomize"))
# The stock Pythons of RHEL 7 and RHEL 8.
OLD_PYTHONS = {version: Prefix(f"python-{version}", (f"python={version}",)) for version in ("2.7", "3.6")}


def system_program(name: str) -> str | None:
    return shutil.which(name, path=SYSTEM_PATH)


def why_unavailable() -> str | None:
    """The reason why no lab can run here, or None."""
    if sys.platform != "linux":
        return "the lab needs Linux"
    if os.geteuid() != 0:
        return "the lab needs root"
    capabilities = Path("/proc/self/status").read_text().partition("CapEff:")[2].split()[0]
    if not int(capabilities, 16) & _CAP_SYS_ADMIN:
        return "the lab needs CAP_SYS_ADMIN to make namespaces"
    if _missing_prefixes() and not _conda_client():
        return "the lab needs micromamba, mamba or conda to install Kubernetes"
    if (packages := _missing_packages()) and not system_program("apt-get"):
        return f"the lab needs apt-get, or the programs of these Debian packages: {' '.join(packages)}"
    return None


def install() -> list[str]:
    """Install what is missing, and return its names."""
    if reason := why_unavailable():
        raise LabError(reason)
    cache().mkdir(parents=True, exist_ok=True)
    with (cache() / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        packages, prefixes = _missing_packages(), _missing_prefixes()
        if packages:
            _install_packages(packages)
        for prefix in prefixes:
            _install_prefix(prefix)
    return packages + [prefix.name for prefix in prefixes]


def install_renderers() -> Path | None:
    """The folder with helm and kustomize, which need no root. None where there is no conda client to fetch them."""
    if not RENDERERS.installed and _conda_client():
        cache().mkdir(parents=True, exist_ok=True)
        with (cache() / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not RENDERERS.installed:
                _install_prefix(RENDERERS)
    return RENDERERS.bin if RENDERERS.installed else None


def _conda_client() -> str | None:
    return next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)


def _missing_packages() -> list[str]:
    return [package for program, package in _DEBIAN_PACKAGES.items() if not system_program(program)]


def _missing_prefixes() -> list[Prefix]:
    return [prefix for prefix in (CURRENT, LEGACY, RENDERERS, *OLD_PYTHONS.values()) if not prefix.installed]


def _install_prefix(prefix: Prefix) -> None:
    folder = prefix.bin.parent
    shutil.rmtree(folder, ignore_errors=True)
    options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix", str(folder)]
    execute([str(_conda_client()), "create", *options, *prefix.specs], env=os.environ, timeout=1800)
    prefix.receipt.write_text("\n".join(prefix.specs))


def _install_packages(packages: list[str]) -> None:
    env = {**os.environ, "PATH": SYSTEM_PATH, "DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1"}
    with tempfile.TemporaryDirectory(dir=cache()) as shims:
        # Debian starts what it installs, through these programs. The machine is to get no firewall and no sshd.
        for name in ("invoke-rc.d", "deb-systemd-invoke", "update-rc.d"):
            Path(shims, name).symlink_to("/bin/true")
        apt = ["apt-get", "--yes", "-o", "DPkg::Lock::Timeout=300", "-o", f"DPkg::Path={shims}:{SYSTEM_PATH}"]
        # One broken source need not matter: the installation says so if it does.
        execute([*apt, "update"], env=env, check=False)
        try:
            execute([*apt, "install", "--no-install-recommends", "--no-remove", *packages], env=env, timeout=1800)
        finally:
            _keep_from_starting_at_boot(packages)


def _keep_from_starting_at_boot(packages: list[str]) -> None:
    for package in packages:
        for unit in _UNITS.get(package, ()):
            if system_program("systemctl"):
                execute(["systemctl", "disable", unit], check=False)
