"""Reads someone else's manifests from files, folders and kustomize folders, each document with its source."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from ..model.findings import Finding, Refusal, bad_input
from ..model.objects import dig, name_of
from ..model.source import Source
from ..model.wording import listed
from . import limits
from .chart_files import is_chart
from .files import FileProblem, Files, parse_documents
from .kustomize import Kustomization, kustomization_in
from .manifests import KUSTOMIZATIONS, is_manifest_name, no_objects, read_text
from .yaml_lines import FileSource, YamlLines

# Hidden folders that hold copies of other people's files, and the files that mark a virtual environment or a cache.
_OF_TOOLS = (".git", ".hg", ".svn", ".ansible", ".cache", ".direnv", ".nox", ".terraform", ".terragrunt-cache", ".tox")
_MARKS_OF_TOOLS = {"pyvenv.cfg", "CACHEDIR.TAG"}


class Document(NamedTuple):
    place: str  # for messages
    data: Any
    source: Source | None


class Contents(NamedTuple):
    """What a path holds, each by the name that the user would write."""

    files: list[str]
    kustomizations: list[Kustomization]
    charts: list[str]
    left_out: list[str]

    @property
    def parts(self) -> list[str | Kustomization]:
        return [*self.files, *self.kustomizations]


def contents_of(files: Files, written: str, *, is_installed: bool = False) -> Contents:
    """Lists the manifest files, kustomize folders and charts under a path.

    A chart or kustomize folder counts as one thing. A base that another one builds on is left to that one. What is
    hidden, or in a linked folder, is judged but never installed unasked: with `is_installed` it is only named.
    """
    root = files.find(written)
    if root.name in KUSTOMIZATIONS and os.path.isfile(root):
        root, written = root.parent, os.path.dirname(written) or "."
    if not os.path.isdir(root):
        return Contents([], [], [written], []) if is_chart(root) else Contents([written], [], [], [])
    found = Contents([], [], [], [])
    for here, folders, names, is_aside in folders_under(root):
        name = written if here == root else os.path.normpath(os.path.join(written, here.relative_to(root)))
        if kustomization_in(here) or is_chart(here):
            folders.clear()
            if is_aside and is_installed:
                found.left_out.append(name)
            elif kustomization_in(here):
                found.kustomizations.append(Kustomization(files, here, name))
            else:
                found.charts.append(name)
            continue
        for one in (one for one in names if is_manifest_name(one.lstrip("."))):
            path = os.path.join(name, one).removeprefix("./")
            if not (is_aside or one.startswith(".")):
                found.files.append(path)
            elif shows_objects(files, here / one):
                (found.left_out if is_installed else found.files).append(path)
    parts = (
        {part for one in found.kustomizations for part in one.parts}
        if found.files or len(found.kustomizations) > 1
        else set()
    )

    def is_part(path: Path | None) -> bool:
        return bool(parts) and os.path.realpath(path or "") in parts

    return Contents(
        sorted((name for name in found.files if not is_part(files.find(name))), key=Path),
        [one for one in found.kustomizations if not is_part(kustomization_in(one.folder))],
        found.charts,
        sorted(found.left_out),
    )


def folders_under(root: Path) -> Iterator[tuple[Path, list[str], list[str], bool]]:
    """Walks as os.walk does, and tells of each folder whether it is hidden or behind a link.

    Those come last, so that a folder with several names is read once, under its plainest.
    """
    tops, seen = [root], set()
    for top in tops:
        for parent, folders, names in os.walk(top):
            here, real = Path(parent), os.path.realpath(parent)
            is_a_tools = here.name in _OF_TOOLS or not _MARKS_OF_TOOLS.isdisjoint(names)
            if real in seen or (top != root and (is_a_tools or root.resolve().is_relative_to(real))):
                folders.clear()
                continue
            seen.add(real)
            folders.sort()
            yield here, folders, names, top != root
            aside = [one for one in folders if one.startswith(".") or os.path.islink(here / one)]
            tops += (here / one for one in aside)
            folders[:] = (one for one in folders if one not in aside)


def shows_objects(files: Files, path: Path) -> bool:
    """Tells a manifest from the settings of some tool, which need not even be YAML that berth can read."""
    try:
        text = files.text(path, limits.MANIFEST_BYTES)
    except FileProblem:
        return False
    return all(re.search(rf"""\b{key}["']?\s*:""", text) for key in ("apiVersion", "kind", "metadata"))


def read_manifests(
    files: Files, written: str, where: str, findings: list[Finding], *, is_installed: bool = True
) -> list[Document]:
    """Reads every document under a path. What cannot be used becomes a finding."""
    contents, documents, known = contents_of(files, written, is_installed=is_installed), [], len(findings)
    for name in contents.charts:
        fix = f"Give it an entry of its own, with:\n  chart: {name}"
        findings.append(bad_input(where, f"{name} is a Helm chart", fix).finding)
    for part in contents.parts:
        try:
            documents += read_part(files, part, where, findings)
        except Refusal as refusal:
            findings.append(refusal.finding)
    if not documents and len(findings) == known:
        findings.append(no_objects(where, written if os.path.isdir(files.find(written)) else f"{written}, line 1"))
    if contents.left_out:
        cause = f"it leaves out what is hidden or in a linked folder: {listed(contents.left_out)}"
        findings.append(
            Finding("input", "info", where, cause, "To install it, name it under manifests.", unchecked=True)
        )
    return documents


def read_part(files: Files, part: str | Kustomization, where: str, findings: list[Finding]) -> list[Document]:
    """Reads one file, or builds one kustomize folder. Raises Refusal."""
    if isinstance(part, Kustomization):
        return [Document(f"the build of {part.name}", data, part) for data in part.documents(where)]
    return list(documents_in(read_text(files, files.find(part), part, where), part, where, findings))


def with_generated_names(documents: Iterable[Document]) -> Iterator[Document]:
    """Names each object that has only a `generateName`, as the API server will for whoever creates it.

    Such an object is no other's twin. Its name is the same in every run, so that a baseline can hold it.
    """
    counts: Counter[str] = Counter()

    def named(data: Any, file: str) -> Any:
        if isinstance(data, list):
            return [named(item, file) if isinstance(item, dict) else item for item in data]
        if isinstance(prefix := dig(data, "metadata", "generateName"), str) and prefix and not name_of(data):
            counts[seed := f"{file} {prefix}"] += 1
            ending = f"{crc32(f'{seed} {counts[seed]}'.encode(errors='replace')):08x}"[:5]
            start = prefix if "${" in prefix else prefix[:58]  # a Template's parameter stays whole
            return data | {"metadata": data["metadata"] | {"name": start + ending}}
        inner = {key: named(data[key], file) for key in ("items", "objects") if isinstance(dig(data, key), list)}
        return data | inner if inner else data

    return (one._replace(data=named(one.data, one.place.partition(", line ")[0])) for one in documents)


def documents_in(text: str, name: str, where: str, findings: list[Finding]) -> Iterator[Document]:
    lines = YamlLines(text)
    for line, data in parse_documents(text, name, where, findings):
        yield Document(f"{name}, line {line}", data, FileSource(name, lines, line))
