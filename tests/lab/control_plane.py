"""etcd, the API server, the scheduler and the controllers, all in the hub."""

import base64
import http.client
import json
import secrets
import ssl
from dataclasses import dataclass
from pathlib import Path

from . import legacy
from .commands import wait_for
from .namespaces import Namespaces
from .network import API_SERVICE_ADDRESS, HUB_ADDRESS, SERVICE_NETWORK
from .pki import self_signed
from .software import CURRENT, LEGACY


@dataclass(frozen=True)
class ControlPlane:
    hub: Namespaces
    directory: Path
    legacy: bool
    has_kubelets: bool

    @property
    def kubeconfig(self) -> Path:
        return self.directory / "kubeconfig"

    def start(self) -> None:
        certificate, key = self_signed(HUB_ADDRESS, API_SERVICE_ADDRESS, "kubernetes.default.svc")
        token = secrets.token_hex(16)
        (self.directory / "api.crt").write_text(certificate)
        (self.directory / "api.key").write_text(key)
        (self.directory / "accounts.key").write_text(self_signed("accounts")[1])
        (self.directory / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        self.write_kubeconfig(self.kubeconfig, token)
        self._start(CURRENT.bin / "etcd", f"--data-dir={self.directory}/etcd", "--unsafe-no-fsync")
        self.start_api_server()
        if not self.legacy:
            self._start_controllers()

    def write_kubeconfig(self, path: Path, token: str) -> None:
        authority = base64.b64encode((self.directory / "api.crt").read_bytes()).decode()
        cluster = {"server": f"https://{HUB_ADDRESS}", "certificate-authority-data": authority}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": {"token": token}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
            "current-context": "lab",
        }
        path.touch(mode=0o600)
        path.write_text(json.dumps(config, indent=2))

    def start_api_server(self) -> None:
        pid_file = self.directory / "kube-apiserver.pid"
        if not pid_file.exists():
            program = (LEGACY if self.legacy else CURRENT).bin / "kube-apiserver"
            pid_file.write_text(str(self._start(program, *self._api_server_flags())))
        self.wait_for_path("/readyz")

    def stop_api_server(self) -> None:
        pid_file = self.directory / "kube-apiserver.pid"
        if pid_file.exists():
            self.hub.stop_daemon(int(pid_file.read_text()))
            pid_file.unlink()

    def wait_for_path(self, path: str) -> None:
        context = ssl.create_default_context(cafile=self.directory / "api.crt")
        token = (self.directory / "tokens.csv").read_text().partition(",")[0]

        def answers() -> bool:
            connection = http.client.HTTPSConnection(HUB_ADDRESS, context=context, timeout=5)
            try:
                connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
                return connection.getresponse().status == 200
            except (OSError, http.client.HTTPException):
                return False
            finally:
                connection.close()

        with self.hub.network():
            wait_for(answers, f"the API server to answer {path}")

    def _api_server_flags(self) -> list[str]:
        flags = [
            "--etcd-servers=http://127.0.0.1:2379",
            f"--advertise-address={HUB_ADDRESS}",
            "--secure-port=443",
            f"--tls-cert-file={self.directory}/api.crt",
            f"--tls-private-key-file={self.directory}/api.key",
            f"--token-auth-file={self.directory}/tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self.directory}/accounts.key",
            f"--service-account-signing-key-file={self.directory}/accounts.key",
            f"--service-cluster-ip-range={SERVICE_NETWORK}",
            "--allow-privileged",
            "--enable-admission-plugins=PodNodeSelector,PodTolerationRestriction",
            # The hub cannot resolve the nodes' names, which pod logs would otherwise need.
            "--kubelet-preferred-address-types=InternalIP",
        ]
        if self.legacy:
            flags += legacy.API_SERVER_FLAGS
        elif not self.has_kubelets:
            # Nothing would lift the not-ready taint from a Node that has no kubelet.
            flags.append("--disable-admission-plugins=TaintNodesByCondition")
        return flags

    def _start_controllers(self) -> None:
        common = [
            f"--kubeconfig={self.kubeconfig}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=1000",
            "--kube-api-burst=2000",
        ]
        self._start(CURRENT.bin / "kube-scheduler", *common)
        self._start(
            CURRENT.bin / "kube-controller-manager",
            *common,
            f"--controllers={'*' if self.has_kubelets else '*,-nodelifecycle'}",
            f"--root-ca-file={self.directory}/api.crt",
            f"--service-account-private-key-file={self.directory}/accounts.key",
            # It would create the default folder on the machine.
            f"--flex-volume-plugin-dir={self.directory}/volume-plugins",
        )

    def _start(self, program: Path, *flags: str) -> int:
        return self.hub.start_daemon([program, *flags], self.directory / f"{program.name}.log")
