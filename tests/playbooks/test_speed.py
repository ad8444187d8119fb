"""What speed depends on, with nothing timed."""

import re
import subprocess
import sys

from benchmarks.inventories import Site, write_ini, write_variables, write_yaml
from benchmarks.snapshot import write_snapshot
from tests.playbook import ROOT, run_playbook

SITE = Site(nodes=6, pools=2, shards=6, operators=2)


def test_both_forms_of_a_benchmark_inventory_give_one_plan(tmp_path):
    inventories = write_ini(SITE, tmp_path / "ini"), write_yaml(SITE, tmp_path / "yaml")
    ini, yaml = (run_playbook("plan", inventory, inventory.parent).succeeded() for inventory in inventories)
    assert len(ini.ports) == 8
    assert ini.ports == yaml.ports


def test_an_audit_with_no_hosts_reads_the_snapshot(tmp_path):
    inventory = write_variables({"berth_snapshot": "snapshot.json"}, tmp_path)
    write_snapshot(tmp_path / "snapshot.json", nodes=400, pods=4000)
    run = run_playbook("audit", inventory, tmp_path).failed()
    assert {finding["port"] for finding in run.findings("port-conflict", "error")} == {10443, 10444}


def test_plan_imports_nothing_that_only_live_runs_use():
    """Ansible compiles each file that a run imports, every time."""
    script = (
        "import sys, ansible_collections.berth.openshift.plugins.action.plan\n"
        "print(*(name.rpartition('plugin_utils.')[2] for name in sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "collections", capture_output=True, check=True)
    imported = done.stdout.decode().split()
    assert "_core.planning.planner" in imported
    live_only = (
        r"_cluster|_hosts|_runs\.(changing|checking|probing)|_core\.discovery|urllib3|kubernetes|jmespath"
        r"|_core\.lifecycle\.(changes|diff|groups|health|removal|trouble)"
    )
    assert [name for name in imported if re.match(live_only, name)] == []
