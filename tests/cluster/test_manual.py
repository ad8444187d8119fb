"""Follows the tutorial and the manual's other live commands, word for word, on a cluster that has one router."""

import shlex
import urllib.request
from itertools import groupby

import yaml

from tests import manual
from tests.cluster.hosts_support import router_by_hand, running
from tests.command import PROGRAM
from tests.lab import BUSYBOX_IMAGE, ROUTER_IMAGE, Lab
from tests.playbook import ENVIRONMENT, ROOT

# The lab pulls no images. Only the tests of settling wait for it.
LAB_VARIABLES = {"oreg_url": ROUTER_IMAGE, "berth_probe_image": BUSYBOX_IMAGE, "berth_settle": 0}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def follow(lab, block, folder, env):
    if block.file_name:
        write(folder / block.file_name, block.text)
        write((folder / block.file_name).parent / "group_vars/all.yml", yaml.safe_dump(LAB_VARIABLES))
        return
    script = block.command if block.language == "console" else block.text
    done = lab.run(["sh", "-exc", script], env=env, cwd=folder, check=False)
    assert done.returncode == 0, f"{block}\n{done.stdout}{done.stderr}"
    if block.language == "console":
        assert block.text == manual.refreshed(block, done.stdout), done.stdout


def answer(lab, node, port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with lab.hub(), opener.open(f"http://{lab.addresses[node]}:{port}/", timeout=30) as response:
        return response.read().decode().strip()


def test_the_live_examples(lab_available, tmp_path):
    write(
        tmp_path / "bin/berth",
        f'#!/bin/sh\nPYTHONPATH={shlex.quote(str(ROOT / "collections"))} exec {shlex.join(PROGRAM)} "$@"\n',
    )
    (tmp_path / "bin/berth").chmod(0o755)
    pages = {page.stem: list(found) for page, found in groupby(manual.blocks("lab"), lambda block: block.page)}
    *tutorial, removal = pages.pop("tutorial")
    first = router_by_hand("router", "n1", http=80, https=443, stats=1936, sni=10443)
    first["spec"]["strategy"] = {"type": "Recreate"}

    # A lab of its own, since an audit and the assigned ports depend on everything that runs.
    with Lab.start(nodes=2) as lab, running(lab, "ingress", [first], {"n1": {80}}):
        lab.kubectl("label", "nodes", "--all", "--overwrite", "node-role.kubernetes.io/worker=")
        lab.kubectl("config", "rename-context", lab.kubectl("config", "current-context").strip(), "production")
        env = ENVIRONMENT | {"PATH": f"{tmp_path / 'bin'}:{ENVIRONMENT['PATH']}:{lab.environment()['PATH']}"}
        (pod,) = lab.get("pods", "-n", "ingress")["items"]

        for block in tutorial:
            follow(lab, block, tmp_path, env)
        assert [answer(lab, "n1", 80), answer(lab, "n1", 8080), answer(lab, "n2", 8080)] == [
            "router",
            *["internal"] * 2,
        ]
        follow(lab, removal, tmp_path, env)
        assert lab.get("deployments", "-n", "default")["items"] == []

        for name, found in pages.items():
            write(tmp_path / name / "group_vars/all.yml", yaml.safe_dump(LAB_VARIABLES))
            for block in found:
                follow(lab, block, tmp_path / name, env)
        assert "berth.openshift/inventory" in lab.get("deployment/router", "-n", "ingress")["metadata"]["labels"]
        assert [one["metadata"]["uid"] for one in lab.get("pods", "-n", "ingress")["items"]] == [pod["metadata"]["uid"]]
