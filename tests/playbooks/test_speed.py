"""What speed depends on, with nothing timed."""

from benchmarks.inventories import Site, write_ini, write_variables, write_yaml
from benchmarks.snapshot import write_snapshot
from tests.playbook import run_playbook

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
