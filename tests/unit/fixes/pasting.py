"""Follows a fix in the text of an inventory, as its reader would."""

import json
import re
import textwrap
from itertools import zip_longest
from typing import NamedTuple

import yaml

PLACE = r"(?:berth|openshift)_\w+(?:\[\d+\]|\.[\w/-]*\w)*"
_BLOCK = re.compile(r"(?m)^(?P<lead>\S.*):\n(?P<lines>  .*(?:\n  .*)*)")
_CHANGE = re.compile(rf"[Ii]n (?P<place>{PLACE}) change (?P<old>\S+) to (?:the free port )?(?P<new>\S+?)\.(?:\s|$)")
_REMOVE = re.compile(rf"Remove (?P<place>{PLACE})(?<=\])\.")
_RENAME = re.compile(r"Rename it to (\w+)|In the value, rename (\w+) to (\w+)")
_OTHER_WAY = re.compile(r"(?m)^(?=Or\b|If |For more nodes)")
_NEXT_PORT = re.compile(r"(?m)^For \S*\d/.*\n")
Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Paste(NamedTuple):
    place: str
    lines: str

    def follow(self, text):
        node, missing = _find(text, self.place)
        lines = textwrap.dedent(self.lines)
        if missing and not lines.startswith(f"{missing}:"):
            # Another finding's fix has the key, and its reader has skipped that one.
            lines = f"{missing}:\n{self.lines}"
        if isinstance(node, yaml.ScalarNode):
            if lines.startswith("- "):
                is_flow = _is_in_flow(text, self.place)
                new = (
                    _in_flow(lines) if is_flow else _indented(textwrap.dedent(f" {lines[1:]}"), node.start_mark.column)
                )
                return _spliced(text, node.start_mark.index, node.end_mark.index, new)
            node = _find(text, self.place.rpartition(".")[0])[0]
        if isinstance(node, yaml.SequenceNode):
            assert lines.startswith("- "), f"{self.place} is a list"
            return _added(text, node, lines)
        (key,) = yaml.load(lines, Loader)
        for name, value in node.value:
            if name.value == key:
                assert key in ("registered_as", "curr_value") or isinstance(value, yaml.ScalarNode), f"{key} is lost"
                new = _in_flow(lines) if node.flow_style else _indented(lines, name.start_mark.column)
                return _spliced(text, name.start_mark.index, _end(value), new)
        return _added(text, node, lines)


class Change(NamedTuple):
    place: str
    old: str
    new: str

    def follow(self, text):
        node, missing = _find(text, self.place)
        start, end = node.start_mark.index, _end(node)
        changed, count = re.subn(rf"(?<!\w){re.escape(self.old)}\b", self.new, text[start:end])
        assert count, f"{self.place} does not say {self.old}"
        assert not missing
        return _spliced(text, start, end, changed)


class Remove(NamedTuple):
    place: str

    def follow(self, text):
        holder, _, position = self.place[:-1].rpartition("[")
        node = _find(text, holder)[0]
        entries = yaml.load(yaml.serialize(node), Loader)
        del entries[int(position)]
        return _spliced(text, node.start_mark.index, _end(node), " " * (not node.flow_style) + json.dumps(entries))


def ways_of(fix, where):
    """The alternatives that a fix offers in the inventory, each as the steps to take."""
    ways = []
    # A folded finding has the same alternatives for each of its ports.
    for_each_port = [_OTHER_WAY.split(part) for part in _NEXT_PORT.split(fix) if part]
    for way in map("".join, zip_longest(*for_each_port, fillvalue="")):
        steps = [Change(**found.groupdict()) for found in _CHANGE.finditer(way)]
        steps += [Remove(**found.groupdict()) for found in _REMOVE.finditer(way)]
        for found in _RENAME.finditer(way):
            holder, _, key = where.rpartition(".")
            steps.append(Change(holder, key, found[1]) if found[1] else Change(f"{where}.value", found[2], found[3]))
        for found in _BLOCK.finditer(way):
            if re.match(r"  (kubectl|oc) ", found["lines"]) or "`oc apply" in found["lead"]:
                continue
            places = [""] if "the inventory" in found["lead"] else re.findall(PLACE, found["lead"])
            steps.append(Paste(places[-1] if places else where, found["lines"]))
        ways += [steps] if steps else []
    return ways


def _find(text, place):
    """The node at this place, or its parent and the key that it lacks."""
    node = yaml.compose(text, Loader)
    steps = re.findall(r"\[(\d+)\]|([\w/-]+)", place)
    for position, (index, key) in enumerate(steps, 1):
        child = node.value[int(index)] if index else next((v for k, v in node.value if k.value == key), None)
        if child is None:
            assert position == len(steps), f"the inventory has no {place}"
            return node, key
        node = child
    return node, ""


def _is_in_flow(text, place):
    return _find(text, place.rpartition("[")[0])[0].flow_style


def _end(node):
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return node.end_mark.index
    return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])


def _added(text, node, lines):
    end = _end(node)
    if node.flow_style:
        return _spliced(text, end - 1, end - 1, f"{', ' * bool(node.value)}{_in_flow(lines)}")
    return _spliced(text, end, end, "\n" + textwrap.indent(lines, " " * node.start_mark.column))


def _in_flow(lines):
    """Puts braces and commas around the words of a block, and keeps each word as it is. One line stays whole."""

    def spelled(node):
        if isinstance(node, yaml.MappingNode):
            return "{" + ", ".join(f"{spelled(key)}: {spelled(value)}" for key, value in node.value) + "}"
        if isinstance(node, yaml.SequenceNode):
            return "[" + ", ".join(map(spelled, node.value)) + "]"
        return lines[node.start_mark.index : node.end_mark.index]

    return spelled(yaml.compose(lines, Loader))[1:-1] if "\n" in lines or lines.startswith("- ") else lines


def _indented(lines, column):
    return textwrap.indent(lines, " " * column).lstrip()


def _spliced(text, start, end, new):
    return text[:start] + new + text[end:]


def edits_in(finding):
    """The edits that a finding's fix gives."""
    blocks = [yaml.safe_load(found["lines"]) for found in _BLOCK.finditer(finding.fix) if "action:" in found["lines"]]
    return [edit for one in blocks for edit in (one["edits"] if isinstance(one, dict) else one)]
