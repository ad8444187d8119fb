"""Lists the files of a folder or an archive. An archive is read in place: nothing is unpacked to disk."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Any, NamedTuple

from ..reading import limits
from ..reading.files import FileProblem, Files, too_large
from .layouts import is_of_a_support_tool

_ZIP, _TAR, _TAR_OFFSET = b"PK\x03\x04", b"ustar", 257
_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


class SnapshotFile(NamedTuple):
    """A file in a snapshot's folder or archive."""

    path: str  # inside the folder or archive, with forward slashes
    read: Callable[[], bytes]  # raises FileProblem; in an archive it works only until the next member is listed
    is_inside: bool = True  # false for a link or a name that leads out of the folder or archive


def folder_members(folder: Path, files: Files) -> list[SnapshotFile]:
    """Lists a folder's files. Linked folders count, except in what a support tool collected."""
    root = os.path.realpath(folder)
    paths = sorted(Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    is_collected = any(is_of_a_support_tool(os.path.abspath(path)) for path in paths)
    linked = [] if is_collected else sorted({*_files_through_links(folder)} - {*paths})
    return [
        SnapshotFile(
            path.relative_to(folder).as_posix(),
            partial(files.content, path, limits.SNAPSHOT_BYTES),
            not (is_linked or path.is_symlink()) or Path(os.path.realpath(path)).is_relative_to(root),
        )
        for is_linked, group in ((False, paths), (True, linked))
        for path in group
    ]


def _files_through_links(folder: Path) -> Iterator[Path]:
    seen = set(map(str, folder.resolve().parents))
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
        else:
            seen.add(real)
            folders.sort()
            yield from (Path(parent, name) for name in names)


def is_archive(path: Path) -> bool:
    """Tells whether the file is a zip, a tar or compressed, whatever its name."""
    try:
        head = _head(path) if path.is_file() else b""
    except (OSError, ValueError):
        return False
    return head.startswith((_ZIP, *_COMPRESSIONS)) or head.startswith(_TAR, _TAR_OFFSET)


def archive_members(path: Path) -> Iterator[SnapshotFile]:
    """Yields the files of an archive. Raises FileProblem for an archive that is damaged or beyond the limits."""
    budget = _Budget()
    try:
        for count, member in enumerate(
            _zipped(path, budget) if _head(path).startswith(_ZIP) else _tarred(path, budget)
        ):
            if count >= limits.ARCHIVE_FILES:
                raise FileProblem(f"holds more than the limit of {limits.ARCHIVE_FILES:,} files")
            yield member
    except _DAMAGE as error:
        raise _damaged(error) from None


class _Budget:
    """Counts the bytes that are read out of one archive, so that a small file cannot fill the memory."""

    def __init__(self) -> None:
        self._left = limits.SNAPSHOT_BYTES

    def read(self, size: int, opened: Callable[[], IO[bytes] | None]) -> bytes:
        if size > self._left:
            raise too_large(limits.SNAPSHOT_BYTES, "when unpacked")
        self._left -= size
        try:
            with opened() or io.BytesIO() as stream:
                return stream.read(size)
        except _DAMAGE as error:
            raise _damaged(error) from None


class _TarEntry(tarfile.TarInfo):
    @classmethod
    def frombuf(cls, *arguments: Any, **options: Any) -> Any:
        entry = super().frombuf(*arguments, **options)
        # tarfile reads an extended header into memory, however large it says it is.
        if not entry.isreg() and entry.size > limits.CERTIFICATE_BYTES:
            raise FileProblem("has a header that is too large to be real")
        return entry


def _zipped(path: Path, budget: _Budget) -> Iterator[SnapshotFile]:
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            if not entry.is_dir():
                read = partial(budget.read, entry.file_size, partial(archive.open, entry))
                yield _member(entry.filename, read, not stat.S_ISLNK(entry.external_attr >> 16))


def _tarred(path: Path, budget: _Budget) -> Iterator[SnapshotFile]:
    head = _head(path)
    opener = next((opener for mark, opener in _COMPRESSIONS.items() if head.startswith(mark)), open)
    with opener(path, "rb") as stream:
        is_tar = stream.read(tarfile.BLOCKSIZE).startswith(_TAR, _TAR_OFFSET)
        stream.seek(0)
        if not is_tar:
            yield SnapshotFile("", partial(_whole, stream))
            return
        with tarfile.open(fileobj=stream, mode="r:", tarinfo=_TarEntry) as archive:
            for entry in archive:
                if entry.offset_data + entry.size > limits.ARCHIVE_BYTES:
                    raise too_large(limits.ARCHIVE_BYTES, "when unpacked")
                if not entry.isdir():
                    read = partial(budget.read, entry.size, partial(archive.extractfile, entry))
                    yield _member(entry.name, read, entry.isreg())
            # tarfile takes a cut between two files for the end.
            stream.seek(archive.offset)
            if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise EOFError("it ends early")


def _whole(stream: IO[bytes]) -> bytes:
    """Returns the content of one compressed file. It is measured first, so that a runaway one takes no memory."""
    try:
        if stream.seek(limits.SNAPSHOT_BYTES + 1) > limits.SNAPSHOT_BYTES:
            raise too_large(limits.SNAPSHOT_BYTES, "when unpacked")
        stream.seek(0)
        return stream.read()
    except _DAMAGE as error:
        raise _damaged(error) from None


def _member(name: str, read: Callable[[], bytes], is_regular: bool) -> SnapshotFile:
    path = PurePosixPath(name.replace("\\", "/"))
    escapes = path.is_absolute() or ".." in path.parts or bool(PureWindowsPath(name).drive)
    return SnapshotFile(path.as_posix(), read, is_regular and not escapes)


def _head(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(tarfile.BLOCKSIZE)


def _damaged(error: Exception) -> FileProblem:
    return FileProblem(f"is a damaged or incomplete archive: {error}")
