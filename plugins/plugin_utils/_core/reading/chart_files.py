"""Reads the files of a Helm chart and its subcharts, whether packed or not."""

from __future__ import annotations

import io
import os
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..model.objects import Obj, entries
from . import limits
from .yaml_text import YamlError, load_documents

_TEXTS = (".yaml", ".yml", ".tpl")
_ARCHIVES = (".tgz", ".tar.gz")
_DEEPEST_SUBCHART = 5


class ChartFile(NamedTuple):
    name: str  # for people; of a file in an archive, the archive's
    text: str
    member: str = ""  # its path in that archive

    @property
    def data(self) -> Obj:
        try:
            documents = load_documents(self.text, doubts=[])
        except YamlError:
            return {}
        return documents[0][1] if documents and isinstance(documents[0][1], dict) else {}


ChartFiles = dict[str, ChartFile]  # by path in the chart


def is_chart(path: Path) -> bool:
    return os.path.isfile(path / "Chart.yaml") or (path.name.endswith(_ARCHIVES) and os.path.isfile(path))


def chart_files(path: Path, name: str) -> ChartFiles:
    """Reads a chart's files, and passes over those that cannot be read.

    Helm has rendered the chart already, so such a file costs only a line number.
    """
    found: ChartFiles = {}
    paths = [Path(parent, one) for parent, _, names in os.walk(path) for one in sorted(names)] or [path]
    for file in (file for file in paths if file.name.endswith((*_TEXTS, *_ARCHIVES))):
        inside = file.relative_to(path).as_posix()
        shown = os.path.normpath(os.path.join(name, inside))
        try:
            content = file.read_bytes() if file.is_file() and file.stat().st_size <= limits.MANIFEST_BYTES else b""
        except OSError:
            continue
        if not file.name.endswith(_ARCHIVES):
            found[inside] = ChartFile(shown, content.decode("utf-8-sig", "replace"))
            continue
        for member, text in _unpacked(content):
            key = member.partition("/")[2] if file == path else f"{inside.rpartition('/')[0]}/{member}"
            found[key] = ChartFile(shown, text, member)
    return found


def subcharts(files: ChartFiles, folder: str = "", keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yields the key in the values, and the folder, of a chart and each of its subcharts.

    A subchart comes before the chart that overrides it.
    """
    chart = files.get(f"{folder}Chart.yaml")
    prefix = f"{folder}charts/"
    below = {key.removeprefix(prefix).partition("/")[0] for key in files if key.startswith(prefix)}
    for child in sorted(below) if chart and len(keys) < _DEEPEST_SUBCHART else ():
        if chart and (own := files.get(f"{prefix}{child}/Chart.yaml")):
            name = own.data.get("name")
            uses = [use for use in entries(chart.data, "dependencies") if use.get("name") == name] or [{}]
            for use in uses:
                yield from subcharts(files, f"{prefix}{child}/", (*keys, str(use.get("alias") or name)))
    yield keys, folder


def _unpacked(content: bytes) -> Iterator[tuple[str, str]]:
    budget = limits.MANIFEST_BYTES
    try:
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:gz") as archive:
            for member in archive:
                if (budget := budget - member.size - tarfile.BLOCKSIZE) < 0:
                    return
                if member.isfile() and member.name.endswith(_TEXTS) and (stream := archive.extractfile(member)):
                    yield member.name, stream.read().decode("utf-8-sig", "replace")
    except (tarfile.TarError, EOFError, OSError, zlib.error):
        return
