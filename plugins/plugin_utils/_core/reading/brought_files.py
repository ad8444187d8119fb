"""Reads someone else's manifests from files, folders and kustomize folders, each document with its source."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..model.findings import Finding, Refusal, bad_input
from ..model.source import Source
from .chart_files import is_chart
from .files import Files, parse_documents
from .kustomize import Kustomization, kustomization_in
from .manifests import KUSTOMIZATIONS, is_manifest_name, no_objects, read_text
from .yaml_lines import FileSource, YamlLines


class Document(NamedTuple):
    place: str  # for messages
    data: Any
    source: Source | None


class Contents(NamedTuple):
    """What a path holds, each by the name that the user would write."""

    files: list[str]
    kustomizations: list[Kustomization]
    charts: list[str]

    @property
    def parts(self) -> list[str | Kustomization]:
        return [*self.files, *self.kustomizations]


def contents_of(files: Files, written: str) -> Contents:
    """Lists the manifest files, kustomize folders and charts under a path.

    A chart or kustomize folder counts as one thing. A base that another one builds on is left to that one.
    """
    root = files.find(written)
    if root.name in KUSTOMIZATIONS and os.path.isfile(root):
        root, written = root.parent, os.path.dirname(written) or "."
    if not os.path.isdir(root):
        return Contents([], [], [written]) if is_chart(root) else Contents([written], [], [])
    found = Contents([], [], [])
    for parent, folders, names in os.walk(root):
        here = Path(parent)
        name = written if here == root else os.path.normpath(os.path.join(written, here.relative_to(root)))
        folders[:] = sorted(folder for folder in folders if not folder.startswith("."))
        if kustomization_in(here):
            found.kustomizations.append(Kustomization(files, here, name))
            folders.clear()
        elif is_chart(here):
            found.charts.append(name)
            folders.clear()
        else:
            usable = filter(is_manifest_name, names)
            found.files.extend(os.path.join(name, one).removeprefix("./") for one in usable)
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
    )


def read_manifests(files: Files, written: str, where: str, findings: list[Finding]) -> list[Document]:
    """Reads every document under a path. What cannot be used becomes a finding."""
    contents, documents, known = contents_of(files, written), [], len(findings)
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
    return documents


def read_part(files: Files, part: str | Kustomization, where: str, findings: list[Finding]) -> list[Document]:
    """Reads one file, or builds one kustomize folder. Raises Refusal."""
    if isinstance(part, Kustomization):
        return [Document(f"the build of {part.name}", data, part) for data in part.documents(where)]
    return list(documents_in(read_text(files, files.find(part), part, where), part, where, findings))


def documents_in(text: str, name: str, where: str, findings: list[Finding]) -> Iterator[Document]:
    lines = YamlLines(text)
    for line, data in parse_documents(text, name, where, findings):
        yield Document(f"{name}, line {line}", data, FileSource(name, lines, line))
