"""The one list of what runs write to the output folder."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .._core.hosts import pools
from .._core.model.objects import Obj
from .._core.model.plan import Plan
from .._core.output import manifests
from .._core.output.junit import findings_xml
from .._core.output.plan_json import plan_json, stored_data
from .._core.output.ports_csv import ports_csv
from .._core.output.report import origin_of, report_html

# By every run that checks, on failure too.
PLAN, REPORT, PORTS, JUNIT = "plan.json", "report.html", "ports.csv", "findings.xml"
# By a plan without errors.
MANIFESTS, LOCK = manifests.FOLDER, "ports.lock.yml"  # with a kustomization.yaml of the manifests
# Where there are shards, and nodes that the cluster configures.
LOAD_BALANCER, NODE_CONFIG = manifests.LOAD_BALANCER, pools.FOLDER
# By audit.
RESERVED_PORTS, LISTENERS, PROGRAMS = "reserved-ports.yml", "listeners.csv", "programs.yml"
# By discover, by install, and by a live run with `berth_save_snapshot`.
INVENTORY, PREPARED_NODES, SNAPSHOT = "inventory.yml", "prepared-nodes.json", "snapshot.json"


def reports(plan: Plan, previous: Obj | None, sources: Sequence[Path]) -> dict[str, str]:
    """Returns the files of every run that checks. `previous` is the last run's plan.json."""
    stored = plan_json(stored_data(plan))
    return {
        PLAN: stored,
        REPORT: report_html(plan, previous, origin_of(sources, plan, stored)),
        PORTS: ports_csv(plan),
        JUNIT: findings_xml(plan),
    }
