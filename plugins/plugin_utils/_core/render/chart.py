"""Renders the objects of a chart, rendered for the cluster that the plan is for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from ..inventory.operators import BroughtObject, Operator, objects_of
from ..model.findings import Finding, Refusal, bad_input
from ..model.objects import describe, dig
from ..model.release import parse_release
from ..model.wording import listed
from ..reading.brought_files import Document
from ..reading.chart_sources import RenderedChart, TemplateSource
from ..reading.helm import Capabilities, Chart, render
from .draft import Context

_VERSION = re.compile(r"v?1\.(\d+)\.(\d+)")


def chart_objects(operator: Operator, chart: Chart, context: Context) -> list[BroughtObject]:
    """Renders an operator's chart, and returns its objects."""
    target, where = Capabilities(version_to_render_for(context), context.platform == "openshift"), operator.where
    try:
        documents = render(chart, target, where)
        if operator.managed:
            _require_same(documents, render(chart, target, where), chart, where)
        if not documents:
            raise bad_input(where, f"the chart {chart.name} renders no object", "Turn something on in its values.")
    except Refusal as refusal:
        context.findings.append(refusal.finding)
        return []
    rendered = RenderedChart(chart, target)
    source_of = lru_cache(maxsize=None)(lambda template: TemplateSource(rendered, template))
    placed = [Document(f"{chart.name.rstrip('/')}/{name}", data, source_of(name)) for name, data in documents]
    objects = objects_of(placed, where, context.findings)
    hooks = [one for one in objects if dig(one.obj, "metadata", "annotations", "helm.sh/hook")]
    if not (hooks and operator.managed):
        return objects
    cause = f"berth does not run Helm hooks, so it leaves out {listed([describe(hook.obj) for hook in hooks])}"
    fix = "Turn them off in the values. If the chart needs them, deploy it with Helm and set `managed: false`."
    context.findings.append(Finding("input", "warning", where, cause, fix))
    return [one for one in objects if one not in hooks]


def version_to_render_for(context: Context) -> str | None:
    """Returns the Kubernetes version to render for: the API server's, the newest kubelet's, or the release's."""
    kubelets = (dig(node, "status", "nodeInfo", "kubeletVersion") for node in context.existing.all("Node"))
    for texts in ([context.existing.kubernetes_version], kubelets):
        if versions := [(int(found[1]), int(found[2])) for text in texts if (found := _VERSION.match(str(text)))]:
            return "1.{}.{}".format(*max(versions))
    major, minor = (parse_release(context.release) or (0, 0))[:2]
    return {3: f"1.{minor}.0", 4: f"1.{minor + 13}.0"}.get(major)


def _require_same(
    first: Sequence[tuple[str, object]], second: Sequence[tuple[str, object]], chart: Chart, where: str
) -> None:
    """Raises Refusal if two renderings of a chart differ.

    A chart that draws a password at random would lock its own database out at the next install.
    """
    if changing := sorted({one[0] for one, other in zip(first, second, strict=False) if one != other}):
        cause = f"the chart {chart.name} renders {listed(changing)} anew each time, so every install would replace it"
        fix = "Set the password, key or certificate in the values, or name an existing Secret there."
        raise bad_input(where, cause, fix)
