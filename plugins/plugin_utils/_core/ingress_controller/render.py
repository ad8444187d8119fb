"""Turns a shard's edited Deployment into an IngressController, with a finding for all that does not carry over."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..edits.path import Filter, Path, format_path
from ..edits.sequence import AppliedEdit
from ..edits.translate import for_deployment
from ..model.existing import Existing
from ..model.findings import SEVERITIES, Finding, Severity
from ..model.fix_lines import block
from ..model.objects import Obj, clone, dig, entries, mapping, name_of, new_object, pod_template
from ..model.release import parse_release
from ..model.sockets import ANY_V4, ANY_V6
from ..model.wording import listed, show
from ..reading import values
from ..reading.values import Unusable
from ..sockets.router_sockets import router_container
from . import variables
from .changes import changed, entry_step, final_changes, port_step
from .conversions import is_true
from .pods import KIND, OPERATOR_NAMESPACE, PORTS, deployment_of

_POD: Path = ("spec", "template", "spec")
_CARRIED: tuple[Path, ...] = (
    *(("metadata", field) for field in ("name", "labels", "annotations")),
    ("spec", "replicas"),
    (*_POD, "nodeSelector"),
    (*_POD, "tolerations"),
)
# openshift-ansible puts these three on every router.
_DEFAULT_EDITS = {
    f"spec.strategy.{field}"
    for field in ("rollingParams.intervalSeconds", "rollingParams.updatePeriodSeconds", "activeDeadlineSeconds")
}
_LISTEN, _CLIENT_CA, _VALIDATION = "ROUTER_LISTEN_ADDR", "ROUTER_MUTUAL_TLS_AUTH_CA", "EXTENDED_VALIDATION"
_PUBLISH_OTHERWISE = (
    "To publish it another way, edit spec.endpointPublishingStrategy with the target `kind=='IngressController'`."
)


class _Loss(NamedTuple):
    step: int | None  # the position of the step behind it; None when the shard was rendered so
    subject: str
    cause: str = ""  # empty: it has no equivalent
    fix: str = ""
    severity: Severity = "error"


def render_controller(
    deployment: Obj,
    steps: Sequence[AppliedEdit],
    domain: str,
    certificate_secret: str | None,
    release: str | None,
    where: str = "",
) -> tuple[Obj, list[Finding]]:
    """Returns the IngressController for an edited Deployment, and findings on what it cannot express.

    `where` is the shard's place in the inventory, for what no step is behind.
    """
    translation = _Translation(deployment, steps, release)
    controller = translation.controller
    controller["spec"]["domain"] = domain
    if certificate_secret:
        controller["spec"]["defaultCertificate"] = {"name": certificate_secret}
    losses: dict[int | None, list[_Loss]] = {}
    for loss in (*translation.carry_over(), *_config_only(steps), *_other_objects(steps)):
        losses.setdefault(loss.step, []).append(loss)
    key = f"{OPERATOR_NAMESPACE}/{name_of(controller)}"
    in_order = sorted(losses, key=lambda at: -1 if at is None else at)
    return controller, [_finding(losses[at], where if at is None else steps[at].edit.where, key) for at in in_order]


class _Translation:
    def __init__(self, deployment: Obj, steps: Sequence[AppliedEdit], release: str | None) -> None:
        self._deployment = deployment
        self._pod = mapping(pod_template(deployment), "spec")
        self._container = router_container(entries(self._pod, "containers")) or {}
        self._here: Path = (*_POD, "containers", entry_step(self._container.get("name")))
        self._env = {str(one.get("name")): one for one in entries(self._container, "env")}
        self._changes = final_changes(steps, 0)
        self._carried = list(_CARRIED)
        # A release before 4.11 has a finding of its own. What its owner needs here is the report for a current one.
        version = (parse_release(release) or ())[:2]
        self._minor = version[1] if (4, 11) <= version < (5, 0) else None
        self.controller = new_object("operator.openshift.io/v1", KIND, name_of(deployment), OPERATOR_NAMESPACE, spec={})

    def carry_over(self) -> Iterator[_Loss]:
        """Fills in the controller's spec, and yields what has no place there."""
        yield from self._placement()
        yield from self._ports()
        for variable, field in variables.FIELDS.items():
            if variable in self._env and (not field.needs or dig(self.controller, *field.needs)):
                yield from self._variable(variable, field)
        self._client_ca()
        yield from self._other_variables()
        yield from self._other_fields()

    def _text(self, variable: str) -> str:
        value = dig(self._env, variable, "value")
        return "" if isinstance(value, dict | list) else values.text(value)

    def _author(self, *path: Any) -> int | None:
        return max((at for other, (at, _) in self._changes.items() if other[: len(path)] == path), default=None)

    def _setter(self, variable: str) -> int | None:
        return self._author(*self._here, "env", entry_step(variable))

    def _placement(self) -> Iterator[_Loss]:
        for field in ("labels", "annotations"):
            if given := mapping(self._deployment, "metadata", field):
                self.controller["metadata"][field] = dict(given)
        spec = self.controller["spec"]
        if (replicas := dig(self._deployment, "spec", "replicas")) is not None:
            spec["replicas"] = replicas
        # An empty selector means any node, as it does on a Deployment. With none, the operator would pick workers.
        selector = mapping(self._pod, "nodeSelector")
        spec["nodePlacement"] = {"nodeSelector": {"matchLabels": dict(selector)} if selector else {}}
        if tolerations := entries(self._pod, "tolerations"):
            spec["nodePlacement"]["tolerations"] = clone(tolerations)
        affinity = (*_POD, "affinity", "nodeAffinity")
        if dig(self._pod, "affinity", "nodeAffinity") and self._author(*affinity) is None:
            yield _Loss(None, format_path(affinity), fix="A controller selects nodes by key=value alone.")
        if self._pod.get("hostNetwork") is not True and self._author(*_POD, "hostNetwork") is None:
            yield _Loss(None, "hostNetwork: false", fix=_PUBLISH_OTHERWISE)

    def _ports(self) -> Iterator[_Loss]:
        numbers, known = {}, set()
        for field, variable, default in PORTS.values():
            numbers[field] = default
            for source in (variable, _LISTEN) if field == "statsPort" else (variable,):
                try:
                    numbers[field] = self._port(source) or numbers[field]
                except Unusable as fault:
                    yield _Loss(self._setter(source), source, f"cannot become {field}: {fault.cause}", fault.fix)
                known.add(numbers[field])
        self.controller["spec"]["endpointPublishingStrategy"] = {"type": "HostNetwork", "hostNetwork": numbers}
        if self._text(_LISTEN).rpartition(":")[0].strip("[]") not in ("", ANY_V4, ANY_V6):
            yield _Loss(self._setter(_LISTEN), f"the address in {_LISTEN}", fix="The stats port takes every address.")
        for port in entries(self._container, "ports"):
            number, protocol = port.get("containerPort"), port.get("protocol") or "TCP"
            if protocol != "TCP" or number not in list(known):
                author = self._author(*self._here, "ports", port_step(port))
                yield _Loss(author, f"port {number}/{protocol}", fix="A controller has three ports and no more.")
        probes = [key for key in self._container if str(key).endswith("Probe")]
        self._carried += [(*self._here, "ports"), *((*self._here, probe, "httpGet", "port") for probe in probes)]

    def _port(self, variable: str) -> int | None:
        self._require_literal(variable)
        text = self._text(variable).rpartition(":")[2]
        return None if text in ("", "0") else values.port(text)

    def _require_literal(self, variable: str) -> None:
        if dig(self._env, variable, "valueFrom"):
            raise Unusable("it comes from valueFrom", "Write the value itself.")

    def _variable(self, variable: str, field: variables.ControllerField) -> Iterator[_Loss]:
        text, target, author = self._text(variable), format_path(field.path), self._setter(variable)
        try:
            self._require_literal(variable)
            value = field.convert(text) if text else None
        except Unusable as fault:
            subject = f"{variable}={show(text)}" if text else variable
            yield _Loss(author, subject, f"cannot become {target}: {fault.cause}", fault.fix)
            return
        if value is None:
            return
        if self._minor is not None and self._minor < field.since:
            cause = f"becomes {target}, which OpenShift 4.{self._minor} does not have"
            yield _Loss(author, variable, cause, f"Upgrade to 4.{field.since} or later.")
            return
        if field.backported and self._minor == field.since:
            cause = f"becomes {target}, which only later builds of 4.{field.since} have"
            yield _Loss(author, variable, cause, f"Check with `oc explain ingresscontroller.{target}`.", "warning")
        holder = self.controller
        for name in field.path[:-1]:
            holder = holder.setdefault(str(name), {})
        holder[field.path[-1]] = value

    def _client_ca(self) -> None:
        """Names the ConfigMap of the client CA in the spec.

        The router read the CA from a file. The operator reads it from a ConfigMap that berth cannot make.
        """
        if "clientTLS" not in self.controller["spec"]:
            return
        name, file = f"router-{name_of(self.controller)}-client-ca", self._text(_CLIENT_CA)
        for mount in entries(self._container, "volumeMounts"):
            if file and f"{file}/".startswith(f"{str(mount.get('mountPath')).rstrip('/')}/"):
                self._carried.append((*self._here, "volumeMounts", entry_step(mount.get("mountPath"), "mountPath")))
                self._carried.append((*_POD, "volumes", entry_step(mount.get("name"))))
                volumes = (one for one in entries(self._pod, "volumes") if one.get("name") == mount.get("name"))
                name = dig(next(volumes, None), "configMap", "name") or name
        self.controller["spec"]["clientTLS"]["clientCA"] = {"name": name}

    def _other_variables(self) -> Iterator[_Loss]:
        handled = {
            *variables.FIELDS,
            *(variable for _, variable, _ in PORTS.values()),
            _LISTEN,
            _CLIENT_CA,
            _VALIDATION,
        }
        same = variables.ALREADY_SO | {"ROUTER_SERVICE_NAME": name_of(self.controller)}
        if self._text(_VALIDATION) and not is_true(self._text(_VALIDATION)):
            yield _Loss(self._setter(_VALIDATION), _VALIDATION, fix="The operator's routers always validate routes.")
        self._carried.append((*self._here, "env"))
        for path, (at, _) in self._changes.items():
            if path[:-1] != (*self._here, "env") or not isinstance(path[-1], Filter):
                continue
            variable = path[-1].condition.partition("'")[2][:-1]
            text = self._text(variable)
            is_set = text or dig(self._env, variable, "valueFrom") or variable.startswith(variables.OPERATORS_OWN)
            if is_set and variable not in handled and text != same.get(variable):
                yield _Loss(at, variable, fix=variables.advice(variable))

    def _other_fields(self) -> Iterator[_Loss]:
        rest = {
            path: change
            for path, change in self._changes.items()
            if not any(path[: len(carried)] == carried for carried in self._carried)
        }
        operators = dict(changed(None, deployment_of(self.controller, Existing()))) if rest else {}
        for path, (at, value) in rest.items():
            # The operator's volumes are its own business, so they are not there to compare with.
            if value != operators.get(path) or "volumes" in path or "volumeMounts" in path:
                yield _Loss(at, format_path(self._whole(path)))

    def _whole(self, path: Path) -> Path:
        """Names a sidecar or a volume once, not by each of its fields."""
        start = len(self._here) if path[: len(self._here)] == self._here else 0
        return next((path[: at + 1] for at in range(start, len(path)) if isinstance(path[at], Filter)), path)


def _config_only(steps: Sequence[AppliedEdit]) -> Iterator[_Loss]:
    """Yields the edits of what only a DeploymentConfig has. They leave no trace on the Deployment."""
    for at, step in enumerate(steps):
        for path in for_deployment(step.edit)[1] if step.edit.action != "remove" else ():
            yield _Loss(at, path, severity="info" if path in _DEFAULT_EDITS else "error")


def _other_objects(steps: Sequence[AppliedEdit]) -> Iterator[_Loss]:
    """Yields the edits of a shard's objects other than its Deployment.

    The operator makes the Service, and takes no wishes for it.
    """
    for position in {step.position for step in steps} - {0}:
        for at, _ in final_changes(steps, position).values():
            yield _Loss(at, f"{steps[at].edit.key} of the {steps[at].after.get('kind')}")


def _finding(losses: list[_Loss], where: str, key: str) -> Finding:
    severity = min((loss.severity for loss in losses), key=SEVERITIES.index)
    causes = [f"{loss.subject} {loss.cause}" for loss in losses if loss.cause]
    if names := list(dict.fromkeys(loss.subject for loss in losses if not loss.cause)):
        causes.append(f"{listed(names, 100)} {'have' if names[1:] else 'has'} no equivalent on an IngressController")
    fixes = list(dict.fromkeys(loss.fix for loss in losses if loss.fix))
    if severity == "error":
        waiver = {"check": "edit", "workload": key, "reason": "not needed on an IngressController"}
        fixes.append(f"To do without it, remove it, or add to berth_waive:\n{block([waiver])}")
    fix = " ".join(fixes) or "Nothing to do: the ingress operator rolls its routers out in its own way."
    return Finding("edit", severity, where, "; ".join(causes), fix, (key,))
