"""Runs a kubeconfig's `exec` credential plugin, as client-go does."""

from __future__ import annotations

import base64
import json
import multiprocessing
import os
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import IO, cast

from .._core.model.objects import Obj, dig, entries, mapping
from .kubeconfig import LoginFailed, Target, file_content

_EXTENSION = "client.authentication.k8s.io/exec"
_PAIR = {"client-certificate-data": "clientCertificateData", "client-key-data": "clientKeyData"}


def run_plugin(target: Target, environ: Mapping[str, str], say: Callable[[str], None]) -> tuple[Obj, float | None]:
    """Runs the plugin, and returns the kubeconfig fields that its answer stands for, and when they expire.

    What the plugin writes to standard error, such as an address to log in at, goes to `say` at once.
    """
    config = mapping(target.user, "exec")
    command = [str(config.get("command")), *map(str, config.get("args") or ())]
    variables = {str(one.get("name")): str(one.get("value", "")) for one in entries(config, "env")}
    told: list[str] = []
    with _terminal(config.get("interactiveMode")) as terminal:
        spec: Obj = {"interactive": terminal is not None}
        spec |= {"cluster": _cluster_info(target.cluster)} if config.get("provideClusterInfo") else {}
        request = {"kind": "ExecCredential", "apiVersion": config.get("apiVersion"), "spec": spec}
        try:
            process = subprocess.Popen(
                command,
                env={**os.environ, **environ, **variables, "KUBERNETES_EXEC_INFO": json.dumps(request)},
                stdin=subprocess.DEVNULL if terminal is None else terminal,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except (OSError, ValueError) as error:
            raise LoginFailed(f"it cannot be run: {error}. {config.get('installHint') or ''}".rstrip(". \n")) from None
        with process:
            relay = threading.Thread(target=_relay, args=(process.stderr, say, told), daemon=True)
            relay.start()
            output = cast("IO[bytes]", process.stdout).read()
            process.wait()
            relay.join(1)  # a browser that the plugin started may keep the pipe open
    if process.returncode:
        raise LoginFailed(f"it ended with status {process.returncode}: {' '.join(told)[-300:]}".rstrip(": "))
    return _credentials(output, config.get("apiVersion"))


def _relay(stream: IO[bytes], say: Callable[[str], None], told: list[str]) -> None:
    # Not by lines: a prompt ends without one.
    with suppress(OSError, ValueError):
        while piece := os.read(stream.fileno(), 65536):
            if text := piece.decode(errors="replace").strip():
                told.append(text)
                say(text)


@contextmanager
def _terminal(mode: object) -> Iterator[int | None]:
    """Opens the user's terminal, if there is one and the plugin may ask there."""
    # Ansible closes its workers' standard input, so a worker looks at the playbook's.
    parent = multiprocessing.parent_process()
    found = None
    with suppress(OSError):
        if mode != "Never":
            found = (
                os.open(f"/proc/{parent.pid}/fd/0", os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK) if parent else os.dup(0)
            )
    try:
        if found is not None and os.isatty(found):
            os.set_blocking(found, True)
            yield found
        elif mode == "Always":
            raise LoginFailed("it has to ask for input, and this run has no terminal")
        else:
            yield None
    finally:
        if found is not None:
            os.close(found)


def _cluster_info(cluster: Obj) -> Obj:
    extension = next((one for one in entries(cluster, "extensions") if one.get("name") == _EXTENSION), {})
    info = {key: cluster.get(key) for key in ("server", "tls-server-name", "proxy-url", "disable-compression")}
    info["insecure-skip-tls-verify"] = bool(cluster.get("insecure-skip-tls-verify"))
    info["certificate-authority-data"] = base64.b64encode(file_content(cluster, "certificate-authority")).decode()
    return {key: value for key, value in info.items() if value} | {"config": extension.get("extension")}


def _credentials(output: bytes, api_version: object) -> tuple[Obj, float | None]:
    try:
        answer = json.loads(output)
        status = mapping(answer, "status")
        ends = status.get("expirationTimestamp")
        # Python 3.10 reads neither the Z nor nanoseconds.
        expiry = datetime.fromisoformat(_plain_time(ends)).timestamp() if ends else None
    except (ValueError, TypeError):
        raise LoginFailed("it did not print an ExecCredential") from None
    if dig(answer, "apiVersion") != api_version:
        raise LoginFailed(f"the kubeconfig asks it for {api_version}, and it answered in another version")
    pair = {
        key: base64.b64encode(str(status[name]).encode()).decode() for key, name in _PAIR.items() if status.get(name)
    }
    if len(pair) == 1 or not (pair or status.get("token")):
        raise LoginFailed("it gave neither a token nor a certificate with its key")
    return {"token": status.get("token"), **pair}, expiry


def _plain_time(text: str) -> str:
    return text[:19] + text[19:].lstrip(".0123456789").replace("Z", "+00:00")
