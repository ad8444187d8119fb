"""The objects of one snapshot: a file, a folder or an archive."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from ..model.findings import Finding, Refusal, Severity, bad_input
from ..model.objects import Obj, dig
from ..model.wording import counted, listed
from ..reading import limits
from ..reading.files import FileProblem, Files, decode, parse_documents
from ..reading.manifests import HOW_TO_NAME, is_manifest_name, no_objects, objects_in
from ..reading.ss_output import is_ss_output, ss_documents
from . import layouts, streaming
from .losses import Census, is_cut
from .members import SnapshotFile, archive_members, folder_members, is_archive


class SnapshotReader:
    """Hands each whole document to `on_document`, and then each of its objects to `on_object`."""

    def __init__(
        self,
        files: Files,
        where: str,
        on_document: Callable[[Any, str], None],
        on_object: Callable[[Obj], None],
    ) -> None:
        self._files, self._where, self._on_document, self._on_object = files, where, on_document, on_object
        self.findings: list[Finding] = []
        self.sampled_kinds: set[str] = set()
        self.is_incomplete = False  # objects of the kinds that it has may be missing
        self._census = Census()
        self._is_insights = False
        self._documents = 0

    def read_value(self, value: Any) -> None:
        self._strictly([("the value", value)])

    def read_path(self, written: str) -> None:
        root = self._files.find(written)
        try:
            if os.path.isdir(root):
                self._read_folder(root, written)
            elif is_archive(root):
                self._read_collected(archive_members(root), written, "/")
            elif not self._stream(root, written):
                self._read_own(SnapshotFile("", lambda: self._files.content(root, limits.SNAPSHOT_BYTES)), written)
        except FileProblem as problem:
            self.findings.append(bad_input(self._where, f"{written} {problem}", "Fetch or pack it again.").finding)
        except Refusal as refusal:
            self.findings.append(refusal.finding)
        if not self._documents and not any(finding.severity == "error" for finding in self.findings):
            is_one_file = not (os.path.isdir(root) or is_archive(root))
            self.findings.append(no_objects(self._where, f"{written}, line 1" if is_one_file else written))

    def _read_folder(self, root: Path, written: str) -> None:
        members = folder_members(root, self._files)
        # Someone may name a part of an archive, such as config/pod, so the folders above it count too.
        above = "/" + "".join(f"{part}/" for part in Path(os.path.abspath(root)).parts[1:][-2:])
        if any(layouts.is_of_a_support_tool(above + member.path) for member in members):
            self._read_collected(members, written, above)
            return
        for member in members:
            if _is_readable(member.path):
                self._read_own(member, os.path.join(written, member.path))

    def _read_own(self, member: SnapshotFile, name: str) -> None:
        """Reads a file that the user made. Whatever is wrong with it is an error."""
        try:
            self._strictly(self._parsed(member.read(), name, self.findings))
        except FileProblem as problem:
            self.findings.append(bad_input(self._where, f"{name} {problem}", problem.fix or HOW_TO_NAME).finding)
        except Refusal as refusal:
            self.findings.append(refusal.finding)

    def _strictly(self, documents: Iterable[tuple[str, Any]]) -> None:
        for place, document in documents:
            if layouts.is_internal_form(document):
                cause = "it is a cluster-info dump in the internal form of an old kubectl, whose objects have no kind"
                fix = "Give the output of `kubectl get nodes,pods,deployments,daemonsets -A -o json` instead."
                if (finding := bad_input(self._where, cause, fix).finding) not in self.findings:
                    self.findings.append(finding)
                continue
            try:
                self._take(document, place)
            except Refusal as refusal:
                self.findings.append(refusal.finding)

    def _read_collected(self, members: Iterable[SnapshotFile], written: str, above: str) -> None:
        """Reads the files that a support tool collected. Most are logs and other things that are no objects."""
        skipped, is_collected = 0, False
        damaged: dict[str, str] = {}  # path -> what is wrong with it
        for member in members:
            if not member.path:
                self._read_own(member, written)
                continue
            path = above + member.path
            is_collected |= layouts.is_of_a_support_tool(path)
            self._is_insights |= layouts.is_of_insights(path)
            self.sampled_kinds |= layouts.sampled_kinds(path)
            has_objects, damage = False, ""
            if not member.is_inside:
                damage = "is a link" if layouts.holds_objects(path) else ""
            elif _is_readable(path) and not layouts.is_unread(path):
                has_objects, damage = self._read_member(member, f"{written}/{member.path}", path)
            skipped += not has_objects
            damaged |= {member.path: damage} if damage else {}
        # In an archive that someone packed by hand, any file may be the one with the pods.
        losses = [
            f"{name} {damage}"
            for name, damage in sorted(damaged.items())
            if not is_collected or any(test(above + name) for test in (layouts.holds_objects, layouts.holds_failures))
        ]
        self._report_gaps(written, skipped, losses or ([] if self._is_insights else list(self._census.missing())))

    def _read_member(self, member: SnapshotFile, name: str, path: str) -> tuple[bool, str]:
        """Takes a collected file's objects. Returns whether it had any, and what is wrong with it."""
        try:
            content = member.read()
        except FileProblem as problem:
            raise FileProblem(f"{problem}, at {member.path}") from None
        try:
            documents = self._parsed(content, name, [])
        except (FileProblem, Refusal):
            return False, "is not valid YAML or JSON"
        if layouts.holds_failures(path):
            return False, "says that collecting failed" if any(document for _, document in documents) else ""
        if not documents:
            return False, "" if content.strip() == b"null" else "is empty"  # Go writes an empty list as null
        has_lost_end = any(is_cut(document, path) for _, document in documents)
        has_objects = bool(sum(self._take_objects(document, place, path) for place, document in documents))
        if has_lost_end:
            return has_objects, "is cut short"
        return has_objects, "holds no object" if layouts.holds_objects(path) and not has_objects else ""

    def _take_objects(self, document: Any, place: str, path: str) -> bool:
        """Takes the objects that a collected document holds, and says whether it is a list or an object at all."""
        layouts.restore_metadata(document, path)
        items = document if isinstance(document, list) else dig(document, "items")
        if is_cut(document, path):
            # Half an object would be judged wrongly, and would replace a whole copy of it.
            if not isinstance(items, list):
                return False
            items = items if dig(items and items[-1], "status") else items[:-1]
        if implied := layouts.type_at(path):
            for obj in items if isinstance(items, list) else [document]:
                if dig(obj, "metadata", "name"):
                    obj.update({key: value for key, value in implied.items() if not obj.get(key)})
        is_list = isinstance(items, list) and not str(dig(document, "kind")).endswith("List")
        self._on_document(document, place)
        found = items == [] and (bool(implied) or layouts.holds_objects(path))
        for part in items if is_list and isinstance(items, list) else [document]:
            try:
                for obj in objects_in(part, place, self._where):
                    self._census.note(obj, path)
                    self._on_object(obj)
            except Refusal:
                continue
            self._documents += 1
            found = True
        return found

    def _report_gaps(self, written: str, skipped: int, losses: list[str]) -> None:
        def say(severity: Severity, cause: str, fix: str) -> None:
            self.findings.append(Finding("input", severity, self._where, cause, fix, unchecked=True))

        self.is_incomplete = bool(losses) or self._is_insights
        if skipped:
            cause = f"skipped {counted(skipped, 'file')} of {written}: logs, links, and others with no object to check"
            say("info", cause, "Objects that the archive lacks can be given as a further snapshot.")
        if losses:
            fix = "Collect or copy it again, or put the output of `kubectl get -o yaml` in place of what is lost."
            say("warning", f"{written} is incomplete, which can hide a conflict: {listed(losses, 3)}", fix)
        if self._is_insights:
            cause = f"{written} is an Insights archive, which holds only some of a cluster's pods"
            say("info", cause, "For all of them, audit the cluster itself or a must-gather.")

    def _stream(self, path: Path, name: str) -> bool:
        """Reads a large JSON list one object at a time. Returns False when the file has to be parsed whole.

        The objects that were taken by then are simply taken again.
        """
        if not streaming.is_worth_streaming(path, limits.SNAPSHOT_BYTES):
            return False
        try:
            items = streaming.header_and_items(path)
            header = next(items)
            self._on_document(header, f"{name}, line 1")
            count = 0
            for item in items:
                count += 1
                is_whole = isinstance(item, dict) and "kind" in item
                for obj in objects_in(item if is_whole else {**header, "items": [item]}, name, self._where):
                    self._on_object(obj)
        except (streaming.NotStreamable, Refusal, RecursionError):
            return False
        self._documents += count
        return count > 0

    def _take(self, document: Any, place: str) -> None:
        self._on_document(document, place)
        for obj in objects_in(document, place, self._where):
            self._on_object(obj)
        self._documents += 1

    def _parsed(self, content: bytes, name: str, warnings: list[Finding]) -> list[tuple[str, Any]]:
        text = decode(content)
        if text[:100].lstrip().startswith(("{", "[")):
            try:
                return [(f"{name}, line 1", json.loads(text))]
            except (ValueError, RecursionError):
                pass  # The YAML parser reads it, or names the line.
        if name.endswith(".ss") or is_ss_output(text):
            documents = ss_documents(text, name, self._where)
        else:
            documents = parse_documents(text, name, self._where, warnings)
        return [(f"{name}, line {line}", document) for line, document in documents]


def _is_readable(path: str) -> bool:
    return is_manifest_name(PurePosixPath(path).name) or path.endswith(".ss")
