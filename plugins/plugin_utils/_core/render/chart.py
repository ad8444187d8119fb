"""Renders a chart for the cluster that the plan is for."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from ..inventory.operators import BroughtObject, Operator, objects_of
from ..model.distribution import kubernetes_version
from ..model.findings import Finding, Refusal, bad_input
from ..model.objects import describe, dig
from ..model.wording import listed
from ..reading.brought_files import Document
from ..reading.chart_sources import RenderedChart, TemplateSource
from ..reading.helm import Capabilities, Chart, render
from .draft import Context


def chart_objects(operator: Operator, chart: Chart, context: Context) -> list[BroughtObject]:
    """Renders an operator's chart, and returns its objects."""
    version = ".".join(map(str, kubernetes_version(context.existing, context.release) or ()))
    target, where = Capabilities(version, context.platform == "openshift"), operator.where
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
    objects = objects_of(placed, where, context.findings, is_installed=operator.managed)
    hooks = [one for one in objects if dig(one.obj, "metadata", "annotations", "helm.sh/hook")]
    if not (hooks and operator.managed):
        return objects
    cause = f"berth does not run Helm hooks, so it leaves out {listed([describe(hook.obj) for hook in hooks])}"
    fix = "Turn them off in the values. If the chart needs them, deploy it with Helm and set `managed: false`."
    context.findings.append(Finding("input", "warning", where, cause, fix))
    return [one for one in objects if one not in hooks]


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
