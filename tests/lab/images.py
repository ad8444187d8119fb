"""Container images built from the machine's own programs, so that no registry is needed."""

import hashlib
import io
import json
import platform
import re
import struct
import tarfile
from pathlib import Path
from typing import Any

from .commands import SCRIPTS, execute
from .software import system_program

BUSYBOX_IMAGE = "localhost/busybox:1"
ROUTER_IMAGE = "localhost/berth/stand-in-router:1"
# Hands TLS over through unix sockets, as routers do from 4.10.
UNIX_SOCKET_ROUTER_IMAGE = "localhost/berth/stand-in-router:4.10"
_ROUTER_ALIASES = (
    "quay.io/openshift/origin-haproxy-router:4.22",
    "registry.example.com/okd/origin-haproxy-router:4.22",
)

# What `setcap cap_net_bind_service=ep` stores: revision 2 with the effective bit, and capability 10 permitted.
_BIND_LOW_PORTS = {"SCHILY.xattr.security.capability": struct.pack("<5I", 0x02000001, 1 << 10, 0, 0, 0).decode()}


class _Archive:
    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        self._tar = tarfile.TarFile(fileobj=self._buffer, mode="w", format=tarfile.PAX_FORMAT)

    def add(self, name: str, data: bytes = b"", **attributes: Any) -> None:
        entry = tarfile.TarInfo(name.lstrip("/"))
        for key, value in {"size": len(data), "mode": 0o755, **attributes}.items():
            setattr(entry, key, value)
        self._tar.addfile(entry, io.BytesIO(data))

    def add_program(self, name: str, **attributes: Any) -> None:
        program = str(system_program(name))
        self.add(f"bin/{name}", Path(program).read_bytes(), **attributes)
        # ldd fails on a static program, which needs nothing.
        for library in sorted(set(re.findall(r"(/\S+) \(0x", execute(["ldd", program], check=False).stdout))):
            self.add(library, Path(library).read_bytes())

    def finish(self) -> bytes:
        self._tar.close()
        return self._buffer.getvalue()


def write_archive(path: Path) -> None:
    """Write all images in the format of `docker save`."""
    layers = {"busybox.tar": _busybox_layer(), "router.tar": _router_layer()}
    digests = {name: "sha256:" + hashlib.sha256(layer).hexdigest() for name, layer in layers.items()}
    # As PID 1, httpd and sleep ignore SIGTERM, and every deleted pod would wait out its grace period.
    busybox = {"Cmd": ["sleep", "2147483647"], "WorkingDir": "/www", "StopSignal": "SIGKILL", "Env": ["PATH=/bin"]}
    router = {"Entrypoint": ["/bin/router"], "User": "1001", "Env": ["PATH=/bin"]}
    images: list[tuple[list[str], list[str], dict[str, Any]]] = [
        ([BUSYBOX_IMAGE], ["busybox.tar"], busybox),
        ([ROUTER_IMAGE, *_ROUTER_ALIASES], list(layers), router),
        ([UNIX_SOCKET_ROUTER_IMAGE], list(layers), {**router, "Env": ["PATH=/bin", "STAND_IN_HAND_OFF=unix"]}),
    ]
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    archive, manifest = _Archive(), []
    for name, layer in layers.items():
        archive.add(name, layer)
    for number, (tags, names, config) in enumerate(images):
        rootfs = {"type": "layers", "diff_ids": [digests[name] for name in names]}
        image = {"architecture": architecture, "os": "linux", "config": config, "rootfs": rootfs}
        archive.add(f"{number}.json", json.dumps(image).encode())
        manifest.append({"Config": f"{number}.json", "RepoTags": tags, "Layers": names})
    archive.add("manifest.json", json.dumps(manifest).encode())
    path.write_bytes(archive.finish())


def _busybox_layer() -> bytes:
    layer = _Archive()
    layer.add("tmp", type=tarfile.DIRTYPE, mode=0o1777)
    layer.add_program("busybox")
    for applet in execute(["busybox", "--list"]).stdout.split():
        if applet != "busybox":
            layer.add(f"bin/{applet}", type=tarfile.SYMTYPE, linkname="busybox")
    for page in ("index.html", "healthz", "readyz", "metrics"):
        layer.add(f"www/{page}", b"ok\n", mode=0o644)
    return layer.finish()


def _router_layer() -> bytes:
    layer = _Archive()
    layer.add_program("haproxy", pax_headers=_BIND_LOW_PORTS)
    layer.add("bin/router", (SCRIPTS / "router.sh").read_bytes())
    for name in ("traffic.cfg", "metrics.cfg"):
        layer.add(f"etc/router/{name}", (SCRIPTS / name).read_bytes(), mode=0o644)
    return layer.finish()
