"""The lab as its users see it."""

import json
import os
import shlex
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from . import cgroups, firewall, images, legacy, network, node, pki, record, software
from .commands import SYSTEM_PATH, Command, LabError, Result, execute, wait_for
from .control_plane import ControlPlane
from .namespaces import Namespaces
from .record import HUB, Record

_MAX_NODES = 240


class Lab:
    def __init__(self, made: Record) -> None:
        self._record = made
        self._pipe: tuple[int, ...] = ()
        self.directory = made.directory
        self.kubeconfig = made.directory / "kubeconfig"
        self.inventory = made.directory / "hosts.ini"

    @classmethod
    def start(
        cls, nodes: int = 2, *, legacy: bool = False, directory: Path | str | None = None, detach: bool = False
    ) -> Self:
        """Start a lab. It ends with this process, however that ends, unless `detach` is set. `legacy` has no nodes."""
        if not 0 <= nodes <= _MAX_NODES:
            raise LabError(f"a lab has 0 to {_MAX_NODES} nodes, not {nodes}")
        software.install()
        folder = Path(directory or tempfile.mkdtemp(prefix="berth-lab-")).resolve()
        lab = cls(record.claim(folder, legacy=legacy))
        try:
            lab._boot([] if legacy else [f"n{number + 1}" for number in range(nodes)], detach)
        except BaseException as error:
            error.add_note(lab.log_tails())
            lab.stop()
            raise
        return lab

    @classmethod
    def attach(cls, directory: Path | str) -> Self:
        found = record.find(Path(directory).resolve())
        if not found or HUB not in found.inits or not found.inits[HUB].alive:
            raise LabError(f"no lab is running in {directory}")
        return cls(found)

    def stop(self) -> None:
        self._record.destroy()
        for end in self._pipe:
            os.close(end)
        self._pipe = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def nodes(self) -> list[str]:
        return [name for name in self._record.inits if name != HUB]

    @property
    def addresses(self) -> dict[str, str]:
        return {name: network.node_address(name) for name in self.nodes}

    def host_vars(self, name: str) -> dict[str, str]:
        """The inventory variables that reach a node over SSH from the hub."""
        self._node(name)
        return {
            "ansible_host": network.node_address(name),
            "ansible_user": "root",
            "ansible_ssh_private_key_file": str(self.directory / "node/ssh_key"),
            "ansible_ssh_common_args": "-F /dev/null -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null",
            # All labs have the same addresses: in the usual folder, one would reuse another's connections.
            "ansible_control_path_dir": str(self._record.folder),
            "ansible_remote_tmp": "/run/tmp",
            "ansible_python_interpreter": "/usr/bin/python3",
        }

    def environment(self, extra: Mapping[str, str] | None = None) -> dict[str, str]:
        """This process's environment, aimed at the lab and at no other cluster."""
        kept = {key: value for key, value in os.environ.items() if not (_is_proxy(key) or key.startswith("K8S_AUTH_"))}
        return {
            **kept,
            "PATH": f"{os.environ.get('PATH', SYSTEM_PATH)}:{software.CURRENT.bin}",
            "KUBECONFIG": str(self.kubeconfig),
            "KUBECACHEDIR": str(self.directory / "kubectl-cache"),
            "BERTH_LAB": str(self.directory),
            **(extra or {}),
        }

    def hub_command(self, command: Command) -> list[str]:
        """The words that run a command in the hub's network, for a Popen of your own."""
        return self._hub.enter_network(command)

    def node_command(self, name: str, command: Command) -> list[str]:
        return self._node(name).enter(command)

    def run(
        self,
        command: Command,
        *,
        env: Mapping[str, str] | None = None,
        stdin: str = "",
        check: bool = True,
        cwd: Path | str | None = None,
        timeout: float = 600,
    ) -> Result:
        """Run a command in the hub's network, with `env` added to `environment()`."""
        variables = self.environment(env)
        return execute(self.hub_command(command), env=variables, stdin=stdin, check=check, cwd=cwd, timeout=timeout)

    def on_node(self, name: str, command: Command, *, stdin: str = "", check: bool = True) -> Result:
        return self._node(name).run(command, stdin=stdin, check=check)

    @contextmanager
    def background(self, name: str, command: Command) -> Iterator[int]:
        """Keep a command running on a node, and give its process id there."""
        where = self._node(name)
        pid = where.start_daemon(command, self.directory / f"{name}-background.log")
        try:
            yield pid
        finally:
            where.run(f"kill -KILL -{pid}", check=False)
            where.stop_daemon(pid)

    @contextmanager
    def hub(self) -> Iterator[None]:
        """Put this thread, and the threads and processes that it starts, into the hub's network."""
        # The hub has no route to a proxy.
        proxies = {key: os.environ.pop(key) for key in list(os.environ) if _is_proxy(key)}
        try:
            with self._hub.network():
                yield
        finally:
            os.environ.update(proxies)

    def kubectl(self, *arguments: str | os.PathLike[str], stdin: str = "", check: bool = True) -> str:
        # It ends before it needs its garbage collector, which would cost a quarter of its time.
        command = [software.CURRENT.bin / "kubectl", *arguments]
        return self.run(command, env={"GOGC": "off"}, stdin=stdin, check=check).stdout

    def get(self, *arguments: str) -> Any:
        return json.loads(self.kubectl("get", *arguments, "--output=json"))

    def apply(self, *objects: Mapping[str, Any]) -> None:
        manifest = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        how = "--validate=false" if self._record.legacy else "--server-side"
        self.kubectl("apply", how, "--filename=-", stdin=manifest)

    def service_account_kubeconfig(
        self, name: str, *, rules: Sequence[Mapping[str, Any]] = (), namespace: str = "default"
    ) -> Path:
        """Make an account that has these RBAC rules across the cluster, and a kubeconfig for it."""
        group, role = "rbac.authorization.k8s.io", f"lab:{namespace}:{name}"
        rbac = {"apiVersion": f"{group}/v1", "metadata": {"name": role}}
        self.apply(
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name, "namespace": namespace}},
            {**rbac, "kind": "ClusterRole", "rules": list(rules)},
            {
                **rbac,
                "kind": "ClusterRoleBinding",
                "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": role},
                "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
            },
        )
        token = self.kubectl("create", "token", name, f"--namespace={namespace}", "--duration=24h").strip()
        path = self.directory / f"kubeconfig.{namespace}.{name}"
        self._control_plane.write_kubeconfig(path, token)
        return path

    def stop_api_server(self) -> None:
        """Kill it, as a crash would."""
        self._control_plane.stop_api_server()

    def start_api_server(self) -> None:
        self._control_plane.start_api_server()

    def restart_api_server(self) -> None:
        self.stop_api_server()
        self.start_api_server()

    def start_firewall(self, name: str, kind: firewall.Firewall) -> None:
        """Replace the node's firewall with one that lets in only SSH and the kubelet's port."""
        firewall.start(self._node(name), kind, self.directory / f"{name}-firewalld.log")

    def stop_firewall(self, name: str) -> None:
        firewall.stop(self._node(name))

    def log_tails(self, lines: int = 8) -> str:
        return "\n".join(
            f"--- {log.name}\n" + "\n".join(log.read_text(errors="replace").splitlines()[-lines:])
            for log in sorted(self.directory.glob("*.log"))
        )

    @property
    def _hub(self) -> Namespaces:
        return Namespaces(self._record.inits[HUB])

    @property
    def _control_plane(self) -> ControlPlane:
        return ControlPlane(self._hub, self.directory, self._record.legacy, has_kubelets=bool(self.nodes))

    def _node(self, name: str) -> Namespaces:
        if name not in self.nodes:
            raise LabError(f"the lab has no node {name!r}; it has {', '.join(self.nodes) or 'none'}")
        return Namespaces(self._record.inits[name])

    def _boot(self, names: list[str], detach: bool) -> None:
        # Each PID 1 ends when the pipe closes. Those of a detached lab hold the writing end themselves.
        self._pipe = os.pipe()
        lifeline = self._pipe if detach else self._pipe[:1]
        network.set_up_hub(self._create(HUB, "hub.sh", [], lifeline))
        if names:
            node.write_configuration(self.directory, names)
            pki.write_ssh_key(self.directory / "node/ssh_key")
            images.write_archive(self.directory / "images.tar")
        for name in names:
            self._start_node(name, lifeline)
        self._control_plane.start()
        (self.directory / "api-is-up").touch()
        self._write_inventory()
        if self._record.legacy:
            self.apply(*legacy.definitions())
            self.kubectl("wait", "customresourcedefinitions", "--all", "--for=condition=Established")
            self._control_plane.wait_for_path("/api/v1/namespaces/default")
        else:
            self._control_plane.wait_for_path("/api/v1/namespaces/default/serviceaccounts/default")
            wait_for(self._nodes_take_pods, "the nodes to be Ready")
        if detach:
            self._record.owner = None
            self._record.save()

    def _create(self, name: str, script: str, arguments: list[str], lifeline: tuple[int, ...]) -> Namespaces:
        created = Namespaces.create(script, arguments, self.directory / f"{name}.log", lifeline)
        self._record.inits[name] = created.init
        self._record.save()
        return created

    def _start_node(self, name: str, lifeline: tuple[int, ...]) -> None:
        own = cgroups.locations(f"berth-lab-{self._record.folder.name}-{name}")
        self._record.cgroups += own
        self._record.save()
        for cgroup in own:
            cgroups.create(cgroup)
        arguments = [name, network.node_address(name), self.directory, software.CURRENT.bin / "kubelet", *own]
        network.connect(self._hub, self._create(name, "node.sh", list(map(str, arguments)), lifeline), name)

    def _nodes_take_pods(self) -> bool:
        if failed := [name for name in self.nodes if not self._record.inits[name].alive]:
            raise LabError(f"{', '.join(failed)} did not start")
        untainted = [item for item in self.get("nodes")["items"] if not item["spec"].get("taints")]
        return len(untainted) == len(self.nodes)

    def _write_inventory(self) -> None:
        hosts = [
            shlex.join([name, *(f"{key}={value}" for key, value in self.host_vars(name).items())])
            for name in self.nodes
        ]
        self.inventory.write_text("\n".join(["[nodes]", *hosts, ""]))


def _is_proxy(variable: str) -> bool:
    return variable.lower() in ("http_proxy", "https_proxy", "all_proxy")
