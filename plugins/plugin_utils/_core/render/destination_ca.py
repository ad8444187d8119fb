"""The CA that a router verifies re-encrypt backends with, when their route names none."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator

from ..inventory.certificates import NO_CA, SERVICE_CA
from ..inventory.shards import Shard
from ..model.findings import Finding
from ..model.fix_lines import block, entry_at
from ..model.objects import Obj, entries, mapping, pod_template
from ..model.plan import SecretSpec
from ..model.release import Release
from ..model.workload import Workload
from .draft import Context
from .places import main_container, named
from .router_objects import CONTAINER
from .router_secrets import pem_blocks

VARIABLE = "DEFAULT_DESTINATION_CA_PATH"
# OpenShift puts the service CA beside every pod's token. Routers before 4.5 read it there by default.
_SERVICE_CA_PATH = "/var/run/secrets/kubernetes.io/serviceaccount/service-ca.crt"
_WITHOUT_DEFAULT = (4, 5)
_DIRECTORY, _VOLUME, _FILE = "/etc/pki/destination-ca", "destination-ca", "ca.crt"


def add_destination_ca(manifest: Obj, shard: Shard, context: Context, release: Release | None) -> list[SecretSpec]:
    """Changes the edited manifest in place, and returns the Secret that it then needs, if any."""
    container, choice = main_container(manifest, CONTAINER), shard.destination_ca
    has_flag = "--default-destination-ca-path" in f"{container.get('args')} {container.get('command')}"
    if has_flag or named(container, "env", VARIABLE) or any(edit.mentions(VARIABLE) for edit in shard.edits):
        return []
    if not choice:
        if context.platform != "openshift" or (release or _WITHOUT_DEFAULT) < _WITHOUT_DEFAULT:
            return []
        choice = SERVICE_CA if _verifies_or_is_new(shard, context) else NO_CA
        context.findings.extend(_unverified(shard) if choice == NO_CA else ())
    elif choice == SERVICE_CA and context.platform != "openshift":
        cause, fix = "only OpenShift has a service CA", "Name a PEM file:\n  destination_ca: files/backends-ca.crt"
        context.findings.append(Finding("input", "error", f"{shard.where}.destination_ca", cause, fix))
    if choice == NO_CA:
        return []
    path = _SERVICE_CA_PATH if choice == SERVICE_CA else f"{_DIRECTORY}/{_FILE}"
    container["env"] = [*entries(container, "env"), {"name": VARIABLE, "value": path}]
    return [] if choice == SERVICE_CA else [_mounted(manifest, container, shard)]


def choices_to_lock(workloads: Iterable[Workload], with_ports: Container[str]) -> dict[str, bool]:
    """Returns whether each shard verifies backends, less the noes that the lock's ports already imply."""
    verifies = {
        shard.key: named(main_container(shard.manifest, CONTAINER), "env", VARIABLE) is not None
        for shard in workloads
        if shard.is_router and shard.kind in ("Deployment", "DeploymentConfig")
    }
    return {key: choice for key, choice in verifies.items() if choice or key not in with_ports}


def _verifies_or_is_new(shard: Shard, context: Context) -> bool:
    """Tells whether a shard should verify backends: it does so already, or it is new.

    Turning it on under a running shard would restart its pods, and cut off backends that have another CA.
    """
    for kind in ("Deployment", "DeploymentConfig"):
        if live := context.existing.get(kind, shard.namespace, shard.name):
            return named(main_container(live, CONTAINER), "env", VARIABLE) is not None
    return context.existing.live or not shard.planned_unverified


def _unverified(shard: Shard) -> Iterator[Finding]:
    cause = f"{shard.name} does not verify the backends of re-encrypt routes that name no CA, and stays so"
    fix = f"Check that the service CA signed theirs, or write `{NO_CA}` to accept it. This restarts its pods;"
    fix += f" in {entry_at(shard.where)} set:\n{block({'destination_ca': SERVICE_CA})}"
    yield Finding("certificate", "warning", shard.where, cause, fix, (f"{shard.namespace}/{shard.name}",))


def _mounted(manifest: Obj, container: Obj, shard: Shard) -> SecretSpec:
    name, pod = f"{shard.name}-{_VOLUME}", mapping(pod_template(manifest), "spec")
    mount = {"name": _VOLUME, "mountPath": _DIRECTORY, "readOnly": True}
    container["volumeMounts"] = [*entries(container, "volumeMounts"), mount]
    pod["volumes"] = [*entries(pod, "volumes"), {"name": _VOLUME, "secret": {"secretName": name}}]
    bundle = "".join(pem_blocks(shard.destination_ca, "CERTIFICATE"))
    return SecretSpec(shard.namespace, name, "given", (_FILE,), data={_FILE: bundle.encode()})
