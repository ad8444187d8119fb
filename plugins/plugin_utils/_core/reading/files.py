"""Finds and decodes the files that an inventory names."""

from __future__ import annotations

import codecs
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from ..model.findings import Finding, bad_input
from .yaml_text import YamlError, load_documents, without_marks

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DOUBTS_SHOWN = 10
SAVE_AGAIN = "Save or copy it again, and see that the command ends well and the disk has room."
_MERGE_MARKER = re.compile(r"^(<{7}|>{7})( |$)", re.M)
_HELM_ACTION = re.compile(r"\{\{-?\s*([.$]|(if|include|range|template|toYaml|with) )")
# A container's log in what `kubectl cluster-info dump` writes. Its last line may lack its line end.
DUMPED_LOG = re.compile(
    r"^==== START logs for (?P<title>(?:container (?P<container>\S+) of pod )?(?P<pod>\S+)) ====\r?\n"
    r"(?P<log>.*?)(?:==== END logs for (?P=title) ====|\Z)",
    re.M | re.S,
)


class Decrypt(Protocol):
    def __call__(self, content: bytes) -> bytes:
        """Returns the plain content of an Ansible Vault file. Raises ValueError with the cause."""


class FileProblem(Exception):
    """Why a file cannot be read, as the end of a sentence that starts with its name."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause)
        self.fix = fix  # empty where the caller knows better


def too_large(limit: int, when: str = "") -> FileProblem:
    return FileProblem(f"is larger than the limit of {limit // 2**20} MiB {when}".rstrip())


class Files:
    """Reads paths relative to the inventory, else to the playbook or the current folder."""

    def __init__(self, folders: Sequence[Path] = (), decrypt: Decrypt | None = None) -> None:
        self._folders = [*folders, Path()]
        self._decrypt = decrypt

    def find(self, written: str) -> Path:
        """Returns the path in the first folder that has it, or else in the first folder."""
        path = Path(written if "\0" in written else os.path.expanduser(written))
        candidates = [folder / path for folder in self._folders]
        return next((found for found in candidates if os.path.exists(found)), candidates[0])

    def text(self, path: Path, limit: int) -> str:
        return decode(self.content(path, limit))

    def content(self, path: Path, limit: int) -> bytes:
        """Returns a file's bytes, decrypted if it is vaulted. Raises FileProblem."""
        try:
            if path.exists() and not path.is_file():
                raise FileProblem("is not a regular file")
            if path.stat().st_size > limit:
                raise too_large(limit)
            content = path.read_bytes()
            return self._decrypt(content) if self._decrypt and content.startswith(b"$ANSIBLE_VAULT;") else content
        except FileNotFoundError:
            raise FileProblem("does not exist") from None
        except OSError as error:
            raise FileProblem(f"cannot be read: {error.strerror}") from None
        except ValueError as error:
            raise FileProblem(f"cannot be read: {error}") from None


def encoding_of(content: bytes) -> str:
    """Returns the encoding that a file's first four bytes show."""
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in content[:2]:
        return "utf-16-be" if content[0] == 0 else "utf-16-le"
    return encoding


def decode(content: bytes) -> str:
    """Decodes UTF-8 or UTF-16, with or without a byte order mark. Raises FileProblem."""
    encoding = encoding_of(content)
    try:
        return content.decode(encoding)
    except UnicodeError as error:
        # At the end of UTF-8, a Latin-1 letter looks like half a character. JSON never ends in a letter.
        is_telling = encoding != "utf-8-sig" or content.removeprefix(codecs.BOM_UTF8).startswith((b"{", b"["))
        if is_telling and getattr(error, "reason", "") in ("truncated data", "unexpected end of data"):
            raise FileProblem("is cut short: it ends in the middle of a character", SAVE_AGAIN) from None
        line = content[: getattr(error, "start", 0)].count(b"\n") + 1
        raise FileProblem(f"is neither UTF-8 nor UTF-16 (line {line}); save it as UTF-8") from None


def parse_documents(text: str, name: str, where: str, warnings: list[Finding] | None = None) -> list[tuple[int, Any]]:
    """Parses YAML or JSON into documents, each with its first line.

    Raises Refusal. Given `warnings`, it accepts what kubectl accepts, and adds one for each such fault.
    """
    doubts: list[YamlError] = []
    text = without_marks(text)
    if "==== START logs" in text:
        text = DUMPED_LOG.sub(lambda log: "\n" * log[0].count("\n"), text)
    try:
        documents = load_documents(text, None if warnings is None else doubts)
    except YamlError as error:
        if values := _json_values(text):
            return values
        if _is_cut_json(text):
            line = text.rstrip().count("\n") + 1
            cause = f"{name}, line {line}: it is cut short: the JSON ends before its closing bracket"
            raise bad_input(where, cause, f"{SAVE_AGAIN} If it is written by hand, close what is open.") from None
        marker = _MERGE_MARKER.search(text.replace("\r", ""))
        if marker:
            line = marker.string.count("\n", 0, marker.start()) + 1
            cause = f"{name}, line {line}: it holds the conflict markers of an unfinished merge"
            raise bad_input(where, cause, "Finish the merge: keep the entries of both sides.") from None
        fix = f"Correct line {error.line} of {name}."
        if _HELM_ACTION.search(text) and not where.startswith("--"):
            fix += " A Helm chart must go through `helm template` first."
        raise bad_input(where, f"{name}, line {error.line}: not usable as YAML: {error.cause}", fix) from None
    if warnings is not None:
        fix = "Correct it. Until then berth does as kubectl does: the last of two keys counts, and a tag is ignored."
        causes = (f"{name}, line {doubt.line}: {doubt.cause}" for doubt in doubts[:_DOUBTS_SHOWN])
        warnings += [Finding("input", "warning", where, cause, fix) for cause in causes]
    return documents


def _is_cut_json(text: str) -> bool:
    """Tells whether the text is sound JSON as far as it goes, and ends too soon."""
    end = 0
    while opening := re.compile(r'\s*(?=\{\s*"|\[\s*[{"])').match(text, end):
        try:
            end = json.JSONDecoder().raw_decode(text, opening.end())[1]
        except json.JSONDecodeError as error:
            # What is left is at most the start of a word, a number or an escape.
            return error.msg.startswith("Unterminated") or bool(re.compile(r"[\w.+\\-]*\s*").fullmatch(text, error.pos))
        except (ValueError, RecursionError):
            break
    return False


def _json_values(text: str) -> list[tuple[int, Any]]:
    """Returns JSON objects that follow each other, as kubectl prints and reads them. Empty for any other text."""
    found, line, start, end = [], 1, 0, 0
    while following := re.compile(r"\S").search(text, end):
        line, start = line + text.count("\n", start, following.start()), following.start()
        try:
            end = json.JSONDecoder().raw_decode(text, start)[1]
            # The YAML reader enforces the limits.
            found += [(line, document) for _, document in load_documents(text[start:end], [])]
        except (ValueError, RecursionError, YamlError):
            return []
    return found if len(found) > 1 else []
