"""A Helm chart with its values, rendered by `helm template`."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..model.findings import bad_input
from ..model.objects import Obj
from ..model.source import merged
from .renderers import RenderFailed, rendered_by
from .yaml_text import YamlError, load_documents

# What charts ask for in .Capabilities.APIVersions to tell OpenShift from other clusters.
_OPENSHIFT_APIS = (
    "security.openshift.io/v1/SecurityContextConstraints",
    "route.openshift.io/v1/Route",
    "project.openshift.io/v1/Project",
    "config.openshift.io/v1/ClusterVersion",
)
_SOURCE_COMMENT = re.compile(r"# Source: [^/]+/(.+)")


class Values(NamedTuple):
    """One layer of a chart's values."""

    data: Obj
    file: str = ""
    text: str = ""
    given_by: str = ""  # for values that are in no file


class Chart(NamedTuple):
    path: Path
    name: str  # the path as the user wrote it
    release: str
    namespace: str
    values: Sequence[Values] = ()
    sets: Sequence[str] = ()  # arguments of helm's --set


class Capabilities(NamedTuple):
    """The cluster that a chart is rendered for."""

    kubernetes_version: str  # empty when it is unknown
    is_openshift: bool


def render(chart: Chart, target: Capabilities, where: str, options: Sequence[str] = ()) -> list[tuple[str, Any]]:
    """Returns each document, with the path of its template in the chart. Raises Refusal."""
    if not (helm := shutil.which("helm")):
        cause = f"{chart.name} is a Helm chart, and helm is not on the PATH"
        raise bad_input(where, cause, "Install helm, or give the output of `helm template`.")
    command = [helm, "template", chart.release, os.path.abspath(chart.path), *_for_cluster(chart, target)]
    command += ["--include-crds", "--skip-tests", "--values=-", *(f"--set={one}" for one in chart.sets), *options]
    values: Obj = {}
    for layer in chart.values:
        values = merged(values, layer.data)
    try:
        # Values may hold secrets, so they go through standard input, and neither a file nor an argument.
        text = rendered_by(command, json.dumps(values, ensure_ascii=False))
        documents = load_documents(text, doubts=[])  # charts repeat keys, and Helm deploys them all the same
    except (RenderFailed, YamlError) as failure:
        fix = _how_to_render(chart, target, str(failure))
        raise bad_input(where, f"the chart {chart.name} does not render; {failure}", fix) from None
    template, templates = "", []
    for line in text.split("\n"):
        template = found[1].strip() if (found := _SOURCE_COMMENT.match(line)) else template
        templates.append(template)
    return [(templates[min(line, len(templates)) - 1], document) for line, document in documents]


def _for_cluster(chart: Chart, target: Capabilities) -> list[str]:
    """Returns the options that tell helm where the chart goes."""
    options = [f"--namespace={chart.namespace}"]
    if target.kubernetes_version:
        options.append(f"--kube-version={target.kubernetes_version}")
    for api in _OPENSHIFT_APIS if target.is_openshift else ():
        options.append(f"--api-versions={api},{api.rpartition('/')[0]}")
    return options


def _how_to_render(chart: Chart, target: Capabilities, failure: str) -> str:
    if "dependenc" in failure:
        return f"Run `helm dependency build {chart.name}`."
    if "requires kubeVersion" in failure and target.kubernetes_version:
        return (
            f"Use a version of the chart that supports Kubernetes {target.kubernetes_version}, or upgrade the cluster."
        )
    files = [f"--values={layer.file}" for layer in chart.values if layer.file]
    command = shlex.join(["helm", "template", chart.release, chart.name, *_for_cluster(chart, target), *files])
    # These may be secrets, so they are not repeated.
    more = " with your other values" if chart.sets or any(one.data and not one.file for one in chart.values) else ""
    return f"Correct the chart or its values, until this works{more}:\n  {command}"
