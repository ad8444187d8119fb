"""The output folder. berth replaces and deletes only files that it wrote."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ..model.findings import Refusal, bad_input
from ..reading.files import FileProblem, decode
from .manifests import FOLDER, HEADER, LOAD_BALANCER

_WHERE = "berth_output_dir"


class Folder:
    """Reads and writes the files of the output folder."""

    def __init__(self, path: Path, dry_run: bool) -> None:
        self.path, self._dry_run = path, dry_run

    def read(self, name: str) -> str:
        """Returns a file's text, or empty text if it cannot be read."""
        try:
            return decode((self.path / name).read_bytes()).replace("\r\n", "\n")
        except (OSError, ValueError, FileProblem):
            return ""

    def replace_manifests(self, files: Mapping[str, str], others: Mapping[Path, str]) -> bool:
        """Replaces the manifests, and `others` in the same step. Returns whether anything changed."""
        self._require_ours(files)
        earlier = (*self._listed_manifests(), LOAD_BALANCER)
        stale = [self.path / name for name in earlier if name not in files and self._is_ours(name)]
        return self._swap({**{self.path / name: text for name, text in files.items()}, **others}, stale)

    def replace_files(self, files: Mapping[str, str], earlier: Iterable[str]) -> None:
        """Writes the files, and deletes those of the `earlier` ones that are not among them, if berth wrote them."""
        self._require_ours(files)
        stale = [self.path / name for name in earlier if name not in files and self._is_ours(name)]
        self._swap({self.path / name: text for name, text in files.items()}, stale)

    def write(self, files: Mapping[str, str]) -> None:
        self._swap({self.path / name: text for name, text in files.items()}, [])

    def may_replace(self, name: str) -> bool:
        """Tells whether the file is absent, or one that berth wrote."""
        return not os.path.lexists(self.path / name) or self._is_ours(name)

    def _require_ours(self, names: Iterable[str]) -> None:
        for name in names:
            if not self.may_replace(name):
                cause = f"{self.path / name} is in the way, and berth did not write it"
                raise bad_input(_WHERE, cause, "Move that file, or choose another output folder.")

    def _is_ours(self, name: str) -> bool:
        return self.read(name).startswith(HEADER)

    def _listed_manifests(self) -> Iterator[str]:
        """Yields the manifests that the last kustomization lists.

        A user's copy of one of berth's files has the header too, but the kustomization does not list it.
        """
        for line in self.read("kustomization.yaml").splitlines():
            folder, _, name = line.removeprefix("- ").partition("/")
            if folder == FOLDER and name and "/" not in name:
                yield f"{FOLDER}/{name}"

    def _swap(self, files: Mapping[Path, str], stale: list[Path]) -> bool:
        """Writes the files that differ and deletes the stale ones.

        Returns whether anything changed. Everything is written beside its place first, so that a full disk leaves the
        old files whole.
        """
        contents = {path: text.encode("utf-8", "backslashreplace") for path, text in files.items()}
        staged: dict[Path, Path] = {}
        path = self.path
        try:
            changed = [path for path, content in contents.items() if not _holds(path, content)]
            if self._dry_run:
                return bool(changed or stale)
            for path in changed:
                # A lock file may be a link into the inventory's repository.
                target = Path(os.path.realpath(path)) if path.parent.name != FOLDER else path
                if target.is_dir():
                    raise IsADirectoryError(0, "it is a folder")
                target.parent.mkdir(parents=True, exist_ok=True)
                temporary = target.with_name(f".{target.name}.{os.getpid()}.tmp")
                staged[temporary] = target
                temporary.write_bytes(contents[path])
            for path in stale:
                path.unlink(missing_ok=True)
            for temporary, path in list(staged.items()):
                temporary.replace(path)
                del staged[temporary]
        except (OSError, ValueError) as error:
            raise _unwritable(path, error) from None
        finally:
            for temporary in staged:
                with suppress(OSError):
                    temporary.unlink()
        return bool(changed or stale)


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def _unwritable(path: Path, error: Exception) -> Refusal:
    cause = f"{path} cannot be written: {getattr(error, 'strerror', None) or error}"
    return bad_input(_WHERE, cause, "Choose a folder that you can write to, with space left.")
