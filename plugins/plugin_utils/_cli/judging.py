"""`berth check` and `berth audit`."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from .._core.model.objects import Obj
from .._core.output.baseline import read_baseline, with_baseline
from .._core.reading import values
from .._core.reading.files import Files
from .._core.reading.manifests import read_text
from .._runs import gating
from .options import PATH, Cluster, Parsed, baseline_option, cluster_options, format_option, verbose_option
from .printing import finish, working

_LABEL = Parsed("name", values.dns_label)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False, allow_dash=True), metavar="PATH...")
@click.option("--namespace", "-n", type=_LABEL, help="For objects that name none, and for a chart's release.")
@click.option("--name", type=Parsed("name", values.dns_name), help="The Helm release's name. By default the chart's.")
@click.option("--values", "-f", "value_files", multiple=True, type=PATH, help="A values file, as for helm.")
@click.option("--set", "sets", multiple=True, metavar="KEY=VALUE", help="A chart value, as for helm.")
@click.option("--binds", multiple=True, metavar="PORT", help="A port that it opens and no manifest shows: 7946/udp.")
@click.option("--must-cover", multiple=True, metavar="SELECTOR", help="Nodes that must each get a pod.")
@click.option("--registered-as", multiple=True, metavar="OWNER", help="Its name in the port registry.")
@click.option("--live", is_flag=True, help="Read the cluster of the current context.")
@cluster_options
@baseline_option
@format_option()
@verbose_option
def check(
    paths: tuple[str, ...],
    namespace: str | None,
    name: str | None,
    value_files: tuple[str, ...],
    sets: tuple[str, ...],
    live: bool,
    baseline: str | None,
    form: str,
    verbose: bool,
    **options: Any,
) -> None:
    """Will this run on that cluster?

    A PATH is a file, a folder, a Helm chart, a kustomize folder, or - for standard input. What it holds takes the place
    of its running version. A cluster is contacted only with --live, --kubeconfig, --context or --probe.

    \b
    Examples:
      berth check deploy/ --snapshot cluster.json
      berth check charts/exporter -n monitoring --values prod.yaml --context prod
      kustomize build overlays/prod | berth check - --live
    """
    keys = {key: list(options.pop(key)) for key in ("binds", "must_cover", "registered_as")}
    cluster = Cluster(**options)
    live = live or cluster.is_named
    change = gating.Proposal(paths, _read_input, namespace or "", name or "", value_files, sets, keys)
    with working("Checking", form):
        known = _baseline(baseline)
        workspace = cluster.workspace(offline=not live)
        plan = gating.check(workspace, change, _live().read_site if live else None)
        plan = with_baseline(workspace.restyled(plan), known)
    finish(plan, form, verbose=verbose)


@click.command()
@cluster_options
@baseline_option
@format_option()
@verbose_option
def audit(baseline: str | None, form: str, verbose: bool, **options: Any) -> None:
    """What collides now, or is about to?

    \b
    Examples:
      berth audit --probe
      berth audit --snapshot must-gather.tar.gz
      berth audit --format json > known.json; berth audit --baseline known.json
    """
    with working("Auditing", form):
        known = _baseline(baseline)
        plan = with_baseline(_live().audit(Cluster(**options).workspace(), None).plan, known)
    finish(plan, form, verbose=verbose)


def _live() -> ModuleType:
    """Imports the runs that read a cluster, on demand.

    The API client and its libraries would make an offline `check` a third slower, and a pre-commit hook waits for it.
    """
    return importlib.import_module(".._runs.checking", __package__)


def _read_input(size: int) -> bytes:
    return sys.stdin.buffer.read(size)


def _baseline(name: str | None) -> list[Obj]:
    return read_baseline(read_text(Files(), Path(name), name, "--baseline"), name) if name else []
