"""Inventory files that Ansible gave up on. It only warns, and would run the playbook with what is left of them."""

from __future__ import annotations

import codecs
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from .._core.model.findings import Finding
from .._core.reading import limits
from .._core.reading.files import FileProblem, Files, decode
from .internals import is_skipped_in_folders, origin_of, parsed_sources

_ASSIGNMENT = re.compile(r"\s*([A-Za-z_]\w*)\s*=\s*(.*)")
_SECTION = re.compile(r"\s*\[[\w.-]+(:\w+)?\]\s*([#;].*)?$")
_DEFAULT_INVENTORY = "/etc/ansible/hosts"
_INVENTORY_SUFFIXES = ("", ".ini", ".yml", ".yaml", ".json")


def source_paths(sources: Sequence[str]) -> list[Path]:
    """Returns the inventory sources that are files or folders.

    That leaves out lists of hosts such as `localhost,`, pipes and devices, and Ansible's default file if it is absent.
    """
    return [Path(source) for source in sources if os.path.isfile(source) or os.path.isdir(source)]


def check_sources(inventory: Any, sources: Sequence[str]) -> Iterator[Finding]:
    """Reports each inventory file that is missing or that Ansible could not parse.

    A file that is only in another encoding is read after all, into this process's copy of the inventory.
    """
    for source in sources:
        if not (os.path.exists(source) or "," in source or source.startswith(("/dev/", _DEFAULT_INVENTORY))):
            yield Finding("input", "error", str(source), "this inventory does not exist", "Correct the path after -i.")
    for path in (file for source in source_paths(sources) if source.is_dir() for file in source.glob("*.ini")):
        if is_skipped_in_folders(path.name) and not _was_parsed(inventory, path):
            cause = "this Ansible skips *.ini files in an inventory folder, so its variables and hosts are missing"
            yield Finding("input", "warning", str(path), cause, "Name the file after -i, or drop its suffix.")
    for path in (file for source in source_paths(sources) for file in _files_of(source)):
        try:
            content = Files().content(path, limits.MANIFEST_BYTES)
            text = decode(content)
        except FileProblem as problem:
            if not _was_parsed(inventory, path):
                yield Finding("input", "error", str(path), f"this inventory {problem}", "Correct the file.")
            continue
        is_recoded = content.startswith(codecs.BOM_UTF8) or b"\0" in content[:4]
        if cut := _cut_short(path, text):
            yield cut
        elif not text.strip() and list(sources) == [str(path)]:
            cause = "this inventory is empty, so every variable that is not set elsewhere has its default"
            yield Finding("input", "warning", str(path), cause, "Restore its content, or leave out -i.")
        elif _was_parsed(inventory, path) or _is_blank(text):
            continue
        elif not (is_recoded and _parse_as_utf8(inventory, path, text)):
            cause = "Ansible could not parse this inventory, so its variables and hosts are missing"
            yield Finding("input", "error", str(path), cause, "Correct the line that Ansible's warning names.")


def written_in(name: str, variables: Mapping[str, Any], sources: Sequence[Path], files: Files) -> tuple[str, int]:
    """Returns the text of the file that sets a variable, and the line if Ansible knows it.

    A variable that is not set belongs beside the workloads, or else beside any other of berth's.
    """
    known = [one for one in (name, "openshift_hosted_routers", "berth_operators", *variables) if one in variables]
    name = known[0] if known else name
    path, line = origin_of(variables.get(name))
    # Ansible does not always note where a number, or a value in INI or JSON, came from.
    folders = (source if source.is_dir() else source.parent for source in sources)
    paths = [Path(path)] if path else [file for one in folders for file in sorted(one.glob("group_vars/**/*"))]
    texts = []
    for file in (*paths, *(file for source in sources for file in _files_of(source))):
        with suppress(FileProblem):
            texts.append(files.text(file, limits.MANIFEST_BYTES))
            if re.search(rf"(?m)^[^#;\n]*\b{re.escape(name)}[\"']?\s*[:=]", texts[-1]):
                return texts[-1], line
    return texts[-1] if texts and not known else "", 0


def _is_blank(text: str) -> bool:
    return all(not line.strip() or line.lstrip().startswith(("#", ";", "---")) for line in text.splitlines())


def _files_of(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    return [
        file
        for path in sorted(source.iterdir())
        if not is_skipped_in_folders(path.name) and (path.is_dir() or path.suffix in _INVENTORY_SUFFIXES)
        for file in _files_of(path)
    ]


def _was_parsed(inventory: Any, path: Path) -> bool:
    return any(source and Path(source) == path for source in parsed_sources(inventory))


def _parse_as_utf8(inventory: Any, path: Path, text: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_text(text, encoding="utf-8")
        is_parsed = bool(inventory.parse_source(str(copy)))
    inventory.reconcile_inventory()
    for host in inventory.hosts.values():
        if host.vars.get("inventory_file") == str(copy):
            host.vars.update(inventory_file=str(path), inventory_dir=str(path.parent))
    return is_parsed


def _cut_short(path: Path, text: str) -> Finding | None:
    """Reports an INI value that opens a bracket and goes on in the next line."""
    if ":vars]" not in text:
        return None
    in_variables = False
    for number, (line, following) in enumerate(pairwise(text.splitlines()), 1):
        if section := _SECTION.match(line):
            in_variables = section[1] == ":vars"
        elif in_variables and (found := _ASSIGNMENT.match(line)) and found[2].startswith(("[", "{")):
            opened, closed = (sum(map(found[2].count, brackets)) for brackets in ("[{", "]}"))
            goes_on = following.strip() and not (_ASSIGNMENT.match(following) or _SECTION.match(following))
            if opened > closed and goes_on and not following.lstrip().startswith(("#", ";")):
                cause = f"its value is cut short at the end of line {number} of {path}: an INI value cannot span lines"
                fix = "Keep the value on one line, or move it to group_vars/OSEv3.yml."
                return Finding("input", "error", found[1], cause, fix)
    return None
