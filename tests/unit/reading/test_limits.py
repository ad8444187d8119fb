"""Input past a limit is refused by a process that has little memory and processor time."""

import multiprocessing
import resource
from pathlib import Path

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Refusal
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading import limits
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.brought_files import read_manifests
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.files import Files
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.manifests import objects_in
from ansible_collections.berth.openshift.plugins.plugin_utils._core.snapshots.reader import SnapshotReader

from tests.unit.edits.support import edit, errors, run

SPARE_BYTES = 200 * 2**20
PROCESSOR_SECONDS = 5
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
TOWER = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(500))


def file_of(text, size=None, snapshot=False):
    def read(folder):
        with open(folder / "f", "w") as file:
            file.write(text)
            file.truncate(size)
        findings = []
        if snapshot:
            reader = SnapshotReader(Files([folder]), "", lambda document, place: None, lambda obj: None)
            reader.read_path("f")
            return [finding.cause for finding in reader.findings]
        try:
            for place, document, _ in read_manifests(Files([folder]), "f", "", findings):
                list(objects_in(document, place, ""))
        except Refusal as refusal:
            findings.append(refusal.finding)
        return [finding.cause for finding in findings]

    return read


def edits_of(*edits):
    return lambda folder: errors(run({}, *edits))


CASES = {
    "manifest size": (file_of("", limits.MANIFEST_BYTES + 1), "larger than the limit of 64 MiB"),
    "snapshot size": (file_of("", limits.SNAPSHOT_BYTES + 1, snapshot=True), "larger than the limit of 1024 MiB"),
    "flow nesting": (file_of("[" * 10**6), "limit of 100 levels"),
    "block nesting": (file_of("- " * 10**6), "limit of 100 levels"),
    "JSON nesting": (file_of('{"a":' * 10**6, snapshot=True), "limit of 100 levels"),
    "lists in lists": (file_of('{"kind":"List","items":' + "[" * 500 + "]" * 500 + "}", snapshot=True), "100 levels"),
    "nesting by alias": (file_of(TOWER), "limit of 100 levels"),
    "alias bomb": (file_of(BOMB), "limit of 1,000,000 values"),
    "aliases of long text": (file_of(f"- &a {'x' * 10**6}\n" + "- *a\n" * 10**4), "limit of 1,000,000 values"),
    "text size": (edits_of("[" + " " * limits.TEXT_CHARACTERS + "]"), "limit of 8,388,608 characters"),
    "text nesting": (edits_of("[" * 10**6), "limit of 100 levels"),
    "closed text nesting": (edits_of("[" * 101 + "]" * 101), "limit of 100 levels"),
    "alias bomb as text": (edits_of(f"---\n{BOMB}"), "limit of 1,000,000 values"),
    "edits": (edits_of(*[edit("put", "a", 1)] * (limits.EDITS + 1)), "the limit is 1,000"),
    "key length": (edits_of(edit("put", "a[?" + " " * 10**6 + "x", 1)), "limit of 2,000 characters"),
    "key nesting": (edits_of(edit("put", "['a']" * 300, 1)), "limit of 100 levels"),
    "target nesting": (edits_of(edit("put", "a", 1, target="(" * 10**4)), "not usable as JMESPath"),
}


def capped(read, folder, pipe):
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + SPARE_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS,) * 2)
    pipe.send(read(folder))


@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="the cap on memory needs Linux")
@pytest.mark.parametrize(("read", "cause"), CASES.values(), ids=CASES)
def test_refusal(read, cause, tmp_path):
    context = multiprocessing.get_context("fork")
    answer, pipe = context.Pipe(duplex=False)
    child = context.Process(target=capped, args=(read, tmp_path, pipe))
    child.start()
    pipe.close()
    [said] = answer.recv()
    child.join()
    assert cause in said
    assert len(said) < 500


def test_input_at_the_limits_is_taken():
    deep = edit("put", ".".join("a" * limits.NESTING), 1)
    many = [edit("put", f"b{number}", 1) for number in range(limits.EDITS - 1)]
    result = run({}, deep, *many)
    assert (result.findings, len(result.objects[0])) == ([], limits.EDITS)
