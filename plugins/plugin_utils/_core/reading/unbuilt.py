"""Finds what lies in a kustomize folder and goes into no build."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..model.source import fields_in
from . import limits
from .brought_files import Contents, folders_under, shows_objects
from .chart_files import is_chart
from .files import FileProblem, Files
from .kustomize import kustomization_in
from .manifests import KUSTOMIZATIONS, is_manifest_name
from .yaml_text import YamlError, load_documents


def unbuilt(files: Files, paths: Sequence[str], read: Sequence[Contents]) -> list[str]:
    """Returns the manifests, charts and kustomize folders under these paths that a kustomization above them hides."""
    builds = [build for contents in read for build in contents.kustomizations]
    if not builds:
        return []
    names = [*(build.own_file for build in builds), *(name for one in read for name in (*one.files, *one.charts))]
    used = {os.path.realpath(files.find(name)) for name in names}.union(*(build.parts for build in builds))
    used |= {named for path in used if Path(path).name in KUSTOMIZATIONS for named in _named_in(files, Path(path))}
    tops = (os.path.dirname(path) or "." if Path(path).name in KUSTOMIZATIONS else path for path in paths)
    return sorted({name for top in tops for name in _unused_under(files, top, used)})


def _unused_under(files: Files, written: str, used: set[str]) -> Iterator[str]:
    root, built = files.find(written), set()
    for here, folders, names, _ in folders_under(root):
        name = os.path.normpath(os.path.join(written, here.relative_to(root)))
        own = kustomization_in(here)
        if own and os.path.realpath(own) in used:
            built.add(here)
        is_below_a_build = not built.isdisjoint((here, *here.parents))
        if here not in built and (own or is_chart(here)):
            folders.clear()
            is_used = not used.isdisjoint(map(os.path.realpath, (here, here.parent / "*")))
            yield from [name] if is_below_a_build and not is_used else []
        elif is_below_a_build:
            unused = (one for one in names if is_manifest_name(one) and os.path.realpath(here / one) not in used)
            yield from (os.path.normpath(os.path.join(name, one)) for one in unused if shows_objects(files, here / one))


def _named_in(files: Files, kustomization: Path) -> Iterator[str]:
    """Yields the real paths that a kustomization may mean, as for generators and transformers.

    `FOLDER/*` stands for the charts in a folder.
    """
    with suppress(FileProblem, YamlError):
        for _, settings in load_documents(files.text(kustomization, limits.MANIFEST_BYTES)):
            for keys, value in fields_in(settings):
                if keys == ("helmCharts",):
                    yield os.path.realpath(kustomization.parent / "charts/*")
                if isinstance(value, str) and (found := re.fullmatch(r"(?:[\w.-]+=)?([\w./@+ -]{1,200})", value)):
                    path = kustomization.parent / found[1]
                    meant = path / "*" if keys[-1:] == ("chartHome",) else kustomization_in(path) or path
                    yield os.path.realpath(meant)
