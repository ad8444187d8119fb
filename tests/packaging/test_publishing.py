"""What Galaxy, the documentation tools and ansible-builder make of the tarball."""

import json
import re
import shutil

import pytest
import yaml

from tests.packaging import sanity
from tests.packaging.environments import NEWEST_CORE, RECIPES, cached, requirements
from tests.packaging.user import User
from tests.playbook import ROOT

PLUGINS = {
    "module": "plugins/modules/*.py",
    "filter": "plugins/filter/*.yml",
    "lookup": "plugins/lookup/*.py",
    "role": "roles/prepare_nodes",
}


@pytest.fixture(scope="module")
def publisher(tmp_path_factory, tarball):
    return User(cached("publishing"), tmp_path_factory.mktemp("home")).install(tarball)


def test_galaxy_imports_it_without_a_warning(publisher, tarball):
    run = publisher.run("python", "-m", "galaxy_importer.main", tarball, GALAXY_IMPORTER_OFFLINE_ANSIBLE_LINT="true")
    assert "Importer processing completed successfully" in run.succeeded().output
    assert not re.findall(r"^(?:WARNING|ERROR).*", run.output, re.M)


def test_the_documentation_passes_its_lint(publisher):
    options = ("--plugin-docs", "--validate-collection-refs", "self")
    publisher.run("antsibull-docs", "lint-collection-docs", *options, publisher.collection).succeeded()


def test_sanity(publisher):
    shutil.copytree(ROOT / "tests/sanity", publisher.collection / "tests/sanity")
    run = sanity.run(publisher, RECIPES["publishing"].python)
    assert run.status == 0, (
        f"{run.output}\nFor a rule that tests/packaging/sanity.py waives, run `make sanity-ignores`."
    )
    ran = set(re.findall(r'^Running sanity test "([\w-]+)"', run.output, re.M))
    assert {"ansible-doc", "import", "pep8", "pylint", "runtime-metadata", "validate-modules", "yamllint"} <= ran
    assert "Skipping sanity test" not in run.output


def test_each_supported_ansible_core_has_its_ignore_file():
    newest = (ROOT / f"tests/sanity/ignore-{NEWEST_CORE}.txt").read_text()
    expected = sanity.ignore_files(line.split()[:2] for line in newest.splitlines())
    assert {path.name: path.read_text() for path in (ROOT / "tests/sanity").iterdir()} == expected


@pytest.mark.parametrize("kind", PLUGINS)
def test_ansible_doc_shows_each_plugin(publisher, kind):
    names = [f"berth.openshift.{path.stem}" for path in ROOT.glob(PLUGINS[kind])]
    output = publisher.run("ansible-doc", "--type", kind, *names).succeeded().output
    assert sorted(re.findall(r"^> \w+:? \*?(berth[\w.]+)", output, re.M)) == sorted(names)
    assert not re.findall(r"\[(?:WARNING|ERROR)\].*berth\.openshift.*", output)


def test_an_execution_environment_gets_the_libraries(publisher):
    found = publisher.folder / "found.txt"
    publisher.run("ansible-builder", "introspect", "--write-pip", found, publisher.collection.parents[2]).succeeded()
    lines = [line.partition("#")[0].strip() for line in found.read_text().splitlines()]
    assert {"jmespath", "urllib3"} <= {re.match(r"\w+", line)[0] for line in lines}
    assert set(lines) <= set(requirements("requirements.txt"))


def test_the_changelog_and_the_licence_are_those_of_the_release(publisher):
    release = json.loads((publisher.collection / "MANIFEST.json").read_text())["collection_info"]
    assert f"\n## {release['version']}\n" in (publisher.collection / "CHANGELOG.md").read_text()
    assert release["license"] == ["Apache-2.0"]
    assert "Apache License" in (publisher.collection / "LICENSE").read_text()
    runtime = yaml.safe_load((publisher.collection / "meta/runtime.yml").read_text())
    assert f"ansible-core=={runtime['requires_ansible'].removeprefix('>=')[:-1]}*" in RECIPES["oldest"].requirements
