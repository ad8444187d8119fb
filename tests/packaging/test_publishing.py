"""What Galaxy, the documentation tools and ansible-builder make of the tarball."""

import json
import re
import shutil

import pytest
import yaml

from tests.packaging.environments import RECIPES, cached, requirements
from tests.packaging.user import User
from tests.playbook import ROOT

# ansible-test downloads a script from outside the package index to set these up.
ONLINE_SANITY_TESTS = ("ansible-doc", "import", "pep8", "pylint", "runtime-metadata", "validate-modules", "yamllint")
PLUGINS = {"module": "plugins/modules/*.py", "filter": "plugins/filter/*.yml", "role": "roles/prepare_nodes"}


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
    skipped = [f"--skip-test={name}" for name in ONLINE_SANITY_TESTS]
    options = ("--local", "--python", RECIPES["publishing"].python)
    run = publisher.run("ansible-test", "sanity", *options, *skipped, cwd=publisher.collection).succeeded()
    assert 'Running sanity test "compile"' in run.output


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
