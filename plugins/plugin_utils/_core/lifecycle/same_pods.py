"""Leaves a router's pod template as it is while the planned one would do the same, so adoption restarts nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..model import marks
from ..model.objects import Obj, clone, containers_of, decoded, dig, entries, mapping, namespace_of, pod_template
from .normal_form import as_written, behaviour_of, same_values

# A Secret as it is and as it will be, by namespace and name.
SecretVersions = Mapping[tuple[str, str], tuple[Obj | None, Obj | None]]


def with_running_template(wanted: Obj, live: Obj, secrets: SecretVersions, neighbours: Sequence[Obj]) -> Obj:
    """Returns `wanted` with the live template where that differs in spelling alone.

    `neighbours` are its bundle's objects.
    """
    planned, running = pod_template(wanted), pod_template(live)
    if not running or same_values(as_written(planned), as_written(running)):
        return wanted
    own = {name: pair for (namespace, name), pair in secrets.items() if namespace == namespace_of(wanted)}
    if not same_values(_compared(planned, own), _compared(running, own)) or _needs_names(neighbours, running):
        return wanted
    # On a template the Secrets' digest would restart the pods, so the object itself carries it until they change.
    digest = marks.annotation_of(planned, marks.SECRETS) or "none"
    known = marks.annotation_of(live, marks.SECRETS) or marks.annotation_of(running, marks.SECRETS)
    if known not in ("", digest) or _secrets_change(running, own):
        return wanted
    kept: Obj = clone(wanted)
    kept["spec"]["template"] = clone(running)
    kept["metadata"]["annotations"] = {**mapping(kept, "metadata", "annotations"), marks.SECRETS: digest}
    return kept


def _compared(template: Obj, secrets: Mapping[str, tuple[Obj | None, Obj | None]]) -> Obj:
    """Returns what a template's pods do, with the values that berth keeps in Secrets written out."""
    result: Obj = clone(template)
    mapping(result, "metadata", "annotations").pop(marks.SECRETS, None)
    for variable in (variable for container in containers_of(result) for variable in entries(container, "env")):
        source = mapping(variable, "valueFrom", "secretKeyRef")
        if value := dig(secrets.get(source.get("name", ""), (None, None))[1], "data", source.get("key", "")):
            del variable["valueFrom"]
            variable["value"] = decoded(value).decode(errors="replace")
    return behaviour_of(result)


def _secrets_change(template: Obj, secrets: Mapping[str, tuple[Obj | None, Obj | None]]) -> bool:
    """Tells whether this run replaces a value in a Secret that the pods use."""
    return any(
        mapping(after, "data").get(key, value) != value
        for name, (before, after) in secrets.items()
        if repr(name) in repr(template.get("spec"))
        for key, value in mapping(before, "data").items()
    )


def _needs_names(objects: Sequence[Obj], template: Obj) -> bool:
    """Tells whether a Service aims at a port by a name that the template lacks."""
    names = {port.get("name") for container in containers_of(template) for port in entries(container, "ports")}
    targets = (port.get("targetPort") for obj in objects for port in entries(obj, "spec", "ports"))
    return any(isinstance(target, str) and target not in names for target in targets)
