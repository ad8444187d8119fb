"""Labs for the tests in this folder. Each starts when first asked for, once in each pytest process."""

import os
from collections.abc import Iterator

import pytest

from tests.cluster.apply_support import linux_nodes
from tests.lab import Lab, why_unavailable


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        if "lab" in (*item.fixturenames, *parameters):
            item.add_marker("nodes")


@pytest.fixture(scope="session")
def lab_available() -> None:
    if reason := why_unavailable():
        if os.environ.get("CI"):
            pytest.fail(f"{reason}, and CI may not skip the cluster tests", pytrace=False)
        pytest.skip(reason)


@pytest.fixture(scope="session")
def lab(lab_available: None) -> Iterator[Lab]:
    """Nodes n1 and n2, each with a kubelet, containerd and sshd."""
    with Lab.start(nodes=2) as started:
        yield started


@pytest.fixture(scope="session")
def control_plane(lab_available: None) -> Iterator[Lab]:
    """No kubelets: pods are scheduled onto the Node objects that a test creates, and never run."""
    with Lab.start(nodes=0) as started:
        yield started


@pytest.fixture(scope="session")
def legacy_lab(lab_available: None) -> Iterator[Lab]:
    """An API server with no server-side apply, dry run or Lease, as in OpenShift 3.11."""
    with Lab.start(legacy=True) as started:
        yield started


@pytest.fixture(scope="session")
def ownership_lab(lab_available: None) -> Iterator[Lab]:
    """Like `control_plane`, with two Node objects that no test changes."""
    with Lab.start(nodes=0) as started:
        started.apply(*linux_nodes())
        yield started
