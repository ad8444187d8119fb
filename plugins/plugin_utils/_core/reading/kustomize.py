"""Kustomize folders: what they build, and which of their files wrote a value."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..model.findings import bad_input
from ..model.objects import Obj, name_of
from ..model.source import FieldPath, Location, Source, value_at
from . import limits
from .files import FileProblem, Files, parse_documents
from .manifests import KUSTOMIZATIONS
from .renderers import RenderFailed, rendered_by
from .yaml_lines import YamlLines, find, text_at
from .yaml_text import YamlError, load_documents

# In the order in which kustomize applies them.
_PARTS = ("resources", "bases", "components", "patchesStrategicMerge", "patches", "patchesJson6902")


class _File(NamedTuple):
    path: Path
    lines: YamlLines
    is_resource: bool  # false for a patch, and for a kustomization, which may hold patches


def kustomization_in(folder: Path) -> Path | None:
    return next((folder / name for name in KUSTOMIZATIONS if os.path.isfile(folder / name)), None)


class Kustomization(Source):
    """A kustomize folder."""

    def __init__(self, files: Files, folder: Path, name: str) -> None:
        """Notes the folder, and reads nothing yet. `name` is the folder as the user wrote it."""
        self._reader, self.folder, self.name = files, folder, name

    def documents(self, where: str) -> list[Any]:
        """Builds the folder, and returns its documents. Raises Refusal."""
        program = shutil.which("kustomize") or shutil.which("kubectl") or shutil.which("oc")
        if not program:
            cause = f"{self.name} has a kustomization, and none of kustomize, kubectl and oc is on the PATH"
            raise bad_input(where, cause, "Install one of them, or give the output of `kustomize build`.")
        verb = "build" if Path(program).stem == "kustomize" else "kustomize"
        helm = ["--enable-helm"] if any(file.lines.line_with("helmCharts") for file in self._files) else []
        try:
            text = rendered_by([program, verb, *helm, os.path.abspath(self.folder)])
        except RenderFailed as failure:
            fix = f"Make `{Path(program).name} {verb} {self.name}` work."
            raise bad_input(where, f"{self.own_file}, line 1: it does not build; {failure}", fix) from None
        return [document for _, document in parse_documents(text, f"the build of {self.name}", where)]

    @property
    def parts(self) -> set[str]:
        """The real paths of the files that go into the build, but for its own kustomization."""
        return {os.path.realpath(file.path) for file in self._files[:-1]}

    def locate(self, obj: Obj, path: FieldPath) -> Location:
        nearest, depth = Location(self.own_file, 1), -1
        value = value_at(obj, path)
        # Words and small numbers are too common to be looked for in a patch of unknown shape.
        is_telling = isinstance(value, str | int) and re.search(r"\d\d", str(value))
        for file in reversed(self._files):
            name = self._name_of(file)
            # An overlay may add a prefix or a suffix to the name.
            for written in sorted((one for one in file.lines.objects if one in name_of(obj)), key=len, reverse=True):
                for node in (node for node in file.lines.objects[written] if text_at(node, "kind") == obj["kind"]):
                    match = find(node, obj, path)
                    if match.is_exact and (path or file.is_resource):
                        return Location(name, match.line)
                    if match.depth > depth and (path or file.is_resource):
                        nearest, depth = Location(name, match.line), match.depth
            if is_telling and not file.lines.objects and (line := file.lines.line_with(str(value))):
                return Location(name, line)
        return nearest

    def shared_with(self, other: Kustomization) -> set[str]:
        """Returns the names of its files that go into the other's build too."""
        theirs = other.parts
        return {self._name_of(file) for file in self._files if os.path.realpath(file.path) in theirs}

    def patch_target(self, obj: Obj) -> Obj:
        """Returns the `target` by which its own patches reach an object. They run before its prefix and suffix."""
        settings = next(iter(self._files[-1].lines.documents), None)
        name = name_of(obj).removeprefix(text_at(settings, "namePrefix")).removesuffix(text_at(settings, "nameSuffix"))
        return {"kind": obj["kind"], "name": name}

    def _name_of(self, file: _File) -> str:
        return os.path.normpath(os.path.join(self.name, os.path.relpath(file.path, self.folder)))

    @property
    def own_file(self) -> str:
        return os.path.normpath(os.path.join(self.name, (kustomization_in(self.folder) or self.folder).name))

    @cached_property
    def _files(self) -> list[_File]:
        return list(self._files_from(self.folder, True, set()))

    def _files_from(self, path: Path, is_resource: bool, seen: set[str]) -> Iterator[_File]:
        """Yields the files that a kustomization is built from, bases before the overlays that change them.

        What cannot be read, such as a remote base, is left out.
        """
        kustomization = kustomization_in(path)
        try:
            text = self._reader.text(kustomization or path, limits.MANIFEST_BYTES)
            settings = load_documents(text) if kustomization else []
        except (FileProblem, YamlError):
            return
        if (real := os.path.realpath(path)) in seen:
            return
        seen.add(real)
        for key in _PARTS if settings else ():
            listed = value_at(settings[0][1], (key,))
            for item in listed if isinstance(listed, list) else ():
                if isinstance(part := item.get("path") if isinstance(item, dict) else item, str) and "\0" not in part:
                    yield from self._files_from(path / part, not key.startswith("patch"), seen)
        yield _File(kustomization or path, YamlLines(text), is_resource and not kustomization)
