"""Measures berth's verdicts on other people's software: the ports that it finds, and what it says of them.

--manifests  a folder of NAME.yaml files and a ports.json, which has for each NAME its `namespace`, and under
             `workloads` the true host ports of each. Names that start with ocp- are planned for OpenShift 4.20.
--reports    a folder of folders, each with the inventories broken.yml and fixed.yml, and a case.json that has the
             `playbook`, the least severity that is right (`at_least`) and the words that the finding `mentions`.
--cluster    a snapshot of a healthy cluster, to audit.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

_ROOT = Path(__file__).parent.parent
_ROLE = "node-role.kubernetes.io/"
_RANK = {"none": 0, "info": 0, "warning": 1, "error": 2}
Data = dict[str, Any]


def run(playbook: str, inventory: Path) -> Data:
    """Runs a playbook as a user does, and returns its plan.json."""
    with tempfile.TemporaryDirectory(prefix="berth-verdicts-") as folder:
        program = Path(sys.executable).with_name("ansible-playbook")
        command = [
            str(program),
            f"berth.openshift.{playbook}",
            "-i",
            str(inventory),
            "-e",
            f"berth_output_dir={folder}",
        ]
        env = os.environ | {"ANSIBLE_COLLECTIONS_PATH": str(_ROOT / "collections"), "KUBECONFIG": os.devnull}
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        result = Path(folder, "plan.json")
        if not result.exists():
            raise SystemExit(f"{playbook} wrote no plan for {inventory}:\n{done.stdout}{done.stderr}")
        plan: Data = json.loads(result.read_text())
        return plan


def run_with(playbook: str, variables: Data) -> Data:
    with tempfile.NamedTemporaryFile("w", suffix=".yml") as inventory:
        yaml.safe_dump({"all": {"vars": variables}}, inventory)
        return run(playbook, Path(inventory.name))


def _nodes() -> list[Data]:
    """Three tainted control-plane nodes and three workers."""
    linux = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
    control = {f"{_ROLE}master": "", f"{_ROLE}control-plane": ""}
    taint = {"key": f"{_ROLE}master", "effect": "NoSchedule"}
    return [
        *({"name": f"control-{n}", "labels": linux | control, "taints": [taint]} for n in (1, 2, 3)),
        *({"name": f"worker-{n}", "labels": linux | {f"{_ROLE}worker": ""}} for n in (1, 2, 3)),
    ]


def variables_for(name: str, case: Data, folder: Path) -> Data:
    nodes, is_openshift = _nodes(), name.startswith("ocp-")
    for node in () if is_openshift else nodes[:3]:
        node["taints"] = [{"key": f"{_ROLE}control-plane", "effect": "NoSchedule"}]
    entry = {"name": name, "namespace": case["namespace"], "manifests": [str(folder.resolve() / f"{name}.yaml")]}
    platform = {"openshift_release": "4.20"} if is_openshift else {"berth_platform": "kubernetes"}
    return {"berth_operators": [entry], "berth_nodes": nodes, **platform}


def _loud(plan: Data) -> list[Data]:
    return [finding for finding in plan["findings"] if finding["severity"] != "info"]


def _show(name: str, findings: list[Data]) -> None:
    for finding in findings:
        print(f"  {name}: {finding['severity']} {finding['check']}: {finding['message'].partition(': ')[2][:300]}")


def manifests(folder: Path) -> str:
    count: Counter[str] = Counter()
    for name, case in json.loads((folder / "ports.json").read_text()).items():
        plan = run_with("plan", variables_for(name, case, folder))
        true = {(key, port["port"], port["protocol"]) for key, ports in case["workloads"].items() for port in ports}
        claimed = {
            (f"{workload['namespace']}/{workload['name']}", port["port"], port["protocol"])
            for workload in plan["workloads"]
            for port in workload["ports"]
        }
        for kind, ports in (("missed", true - claimed), ("not labelled", claimed - true)):
            for key, port, protocol in sorted(ports):
                print(f"  {name}: {kind}: {port}/{protocol} of {key}")
        _show(name, _loud(plan))
        count.update(finding["severity"] for finding in _loud(plan))
        count.update(cases=1, true=len(true), found=len(true & claimed), extra=len(claimed - true))
    return (
        f"{count['cases']} manifests: {count['found']} of {count['true']} true ports (goal 95%),"
        f" {count['extra']} claimed but not labelled (goal 4), {count['error']} errors (goal: none false),"
        f" {count['warning']} warnings (goal 10)"
    )


def reports(folder: Path) -> str:
    count: Counter[str] = Counter()
    for path in sorted(folder.glob("*/case.json")):
        case = json.loads(path.read_text())
        broken, fixed = (run(case["playbook"], path.with_name(f"{form}.yml")) for form in ("broken", "fixed"))
        if case["at_least"] == "none":
            is_named = all(finding["severity"] != "error" for finding in broken["findings"])
        else:
            is_named = any(_tells_of(case, finding) for finding in _loud(broken))
        left = [
            one for one in _loud(fixed) if one["severity"] == "error" or (case["mentions"] and _tells_of(case, one))
        ]
        if not is_named:
            print(f"  {path.parent.name}: not named")
        _show(f"{path.parent.name}, fixed", _loud(fixed))
        count.update(cases=1, named=is_named, clean=not left)
    return f"{count['cases']} reports: {count['named']} named, {count['clean']} clean when fixed (goal: all)"


def _tells_of(case: Data, finding: Data) -> bool:
    text = f"{finding['message']} {finding['fix']} {' '.join(finding['nodes'])}".lower()
    return _RANK[finding["severity"]] >= _RANK[case["at_least"]] and all(w.lower() in text for w in case["mentions"])


def cluster(folder: Path) -> str:
    plan = run_with("audit", {"berth_snapshot": [str(folder.resolve())]})
    _show("audit", _loud(plan))
    count = Counter(finding["severity"] for finding in plan["findings"])
    return f"audit: {count['error']} errors (goal 0), {count['warning']} warnings (goal 2), {count['info']} info"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.verdicts", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = {"manifests": manifests, "reports": reports, "cluster": cluster}
    for name in parts:
        parser.add_argument(f"--{name}", type=Path, metavar="FOLDER")
    folders = {name: folder for name, folder in vars(parser.parse_args()).items() if folder}
    if not folders:
        parser.error("give at least one folder")
    for name, folder in folders.items():
        if not folder.exists():
            parser.error(f"{folder} does not exist")
        print(parts[name](folder), flush=True)


if __name__ == "__main__":
    main()
