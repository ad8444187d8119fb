"""Installed outside the checkout, with ansible-core and no other library."""

import json
import shlex
import tarfile

import pytest

from tests.packaging.environments import NEWEST_CORE, OLDEST_CORE, Recipe, create, requirements
from tests.packaging.user import User
from tests.playbook import ROOT

SHIPPED = {
    *("CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "README.md", "requirements.txt"),
    *("docs", "examples", "meta", "playbooks", "plugins", "roles", "schemas"),
}
FILTERED_EDIT = {"action": "put", "key": "spec.template.spec.containers[?name=='router'].tty", "value": True}
IMPORT_ALL = """
import importlib, pathlib, sys
root = pathlib.Path(sys.argv[1])
sys.path.insert(0, str(root))
for path in root.glob("ansible_collections/berth/openshift/plugins/**/*.py"):
    try:
        importlib.import_module(".".join(path.relative_to(root).with_suffix("").parts))
    except ImportError as error:
        print(path.name, error.name)
"""


def newcomer(tmp_path_factory, python, *packages):
    folder = tmp_path_factory.mktemp("home")
    return User(create(folder / "venv", Recipe(python, packages)), folder)


@pytest.fixture(scope="module")
def oldest(tmp_path_factory, tarball):
    return newcomer(tmp_path_factory, "3.10", f"ansible-core=={OLDEST_CORE}.0").install(tarball)


@pytest.fixture(scope="module")
def newest(tmp_path_factory, sources):
    return newcomer(tmp_path_factory, "3.13", f"ansible-core=={NEWEST_CORE}.*", "pip").install(f"git+{ROOT.as_uri()}")


def install_command(run, library):
    (finding,) = (f for f in run.failed().findings(severity="error") if f"`{library}`" in f["message"])
    assert finding["message"].endswith(f"the Python library `{library}` is not installed where Ansible runs")
    command = shlex.split(finding["fix"].removeprefix("Run: "))
    assert command[1:-1] == ["-m", "pip", "install"]
    assert command[-1].startswith(library)
    assert command[-1] in requirements("requirements.txt")
    return command


def test_the_tarball_is_small_and_holds_the_product_and_nothing_else(tarball, sources):
    with tarfile.open(tarball) as archive:
        names = {member.name for member in archive if not member.isdir()}
    shipped = {name for name in sources if name.split("/")[0] in SHIPPED and "/_cli/" not in name}
    assert names - {"MANIFEST.json", "FILES.json"} == shipped
    assert tarball.stat().st_size < 1_000_000


@pytest.mark.parametrize("name", ["oldest", "newest"], ids=["tarball", "git"])
def test_the_demo_is_planned(request, name):
    user = request.getfixturevalue(name)
    ports = user.play("plan").succeeded().ports
    assert (ports["public"]["http"], ports["internal"]["http"]) == (80, 8080)
    assert len({shard["stats"] for shard in ports.values()}) == 3
    assert {path.name for path in user.collection.iterdir()} == SHIPPED | {"MANIFEST.json", "FILES.json"}


def test_every_file_loads_on_the_oldest_python_with_no_library_but_ansibles(oldest):
    run = oldest.run("python", "-W", "ignore", "-c", IMPORT_ALL, oldest.collection.parents[2]).succeeded()
    assert run.output == ""


def test_berths_own_edits_of_an_ingress_controller_need_no_jmespath(oldest):
    variables = {"berth_router_kind": "IngressController", "berth_output_dir": "controllers"}
    shard = {"name": "side", "domain": "side.example.com", "ports": [8080, 8443], "env": {"ROUTER_THREADS": 8}}
    oldest.play("plan", "-e", json.dumps(variables | {"openshift_hosted_routers": [shard]})).succeeded()


def test_a_cluster_needs_urllib3(oldest):
    command = install_command(oldest.play("preflight"), "urllib3")
    assert command[0].startswith(str(oldest.programs))


def test_a_filter_in_a_key_needs_jmespath_and_the_command_installs_it(newest):
    edits = json.dumps({"openshift_hosted_router_edits": [FILTERED_EDIT]})
    newest.run(*install_command(newest.play("plan", "-e", edits), "jmespath")).succeeded()
    deployment = next(
        obj for obj in newest.play("plan", "-e", edits).succeeded().objects if "template" in obj.get("spec", {})
    )
    assert deployment["spec"]["template"]["spec"]["containers"][0]["tty"] is True
