"""The verdicts of OpenShift's own admission code, where they lie beside the checkout."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[4] / "shared"


def _read(path):
    if not (SHARED / path).is_file():
        pytest.skip(f"the reference data ../shared/{path} is absent")
    return (SHARED / path).read_text()


@pytest.fixture(scope="session")
def sccs():
    return json.loads(_read("cases/scc/sccs.json"))


@pytest.fixture(scope="session")
def verdicts():
    return [json.loads(line) for line in _read("cases/scc/verdicts.jsonl").splitlines()]


@pytest.fixture(scope="session")
def scc_schema():
    return json.loads(_read("crds/securitycontextconstraints.json"))["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
