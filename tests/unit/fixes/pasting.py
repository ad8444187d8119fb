"""Follows a fix in the text of an inventory, as its reader would.

The printed lines go in as they are. The reader adds only indentation, and between brackets a comma.
"""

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
INI = "[OSEv3:vars]\n"
Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Paste(NamedTuple):
    place: str
    lines: str

    def follow(self, text):
        lines = textwrap.dedent(self.lines)
        if not self.place and text.startswith(INI):
            name = lines.partition("=")[0]
            return re.sub(rf"(?m)^{re.escape(name)} = .*\n", "", text) + f"{lines}\n"
        node, missing = _find(text, self.place)
        if missing and not re.match(rf"[\"']?{missing}[\"']?:", lines):
            # Another finding's fix has the key, and its reader has skipped that one.
            if not node.flow_style and text.startswith(INI):
                return f"{text}{missing}=[{lines}]\n"
            between = f"[{lines}]" if lines.startswith("{") else f"{{{lines}}}"
            lines = f'"{missing}": {between}' if node.flow_style else f"{missing}:\n{self.lines}"
        if isinstance(node, yaml.ScalarNode):
            if lines.startswith(("- ", "{")):
                start = node.start_mark.index - (0 if _is_in_flow(text, self.place) else len("- "))
                return _spliced(text, start, node.end_mark.index, _indented(lines, node.start_mark.column - len("- ")))
            node = _find(text, self.place.rpartition(".")[0])[0]
        if isinstance(node, yaml.SequenceNode):
            return _added(text, node, lines)
        key = lines.partition(":")[0].strip("\"'")
        for name, value in node.value:
            if name.value == key:
                assert key in ("registered_as", "curr_value") or isinstance(value, yaml.ScalarNode), f"{key} is lost"
                new = lines if node.flow_style else _indented(lines, name.start_mark.column)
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
    node = yaml.compose(_ini_as_yaml(text) if text.startswith(INI) else text, Loader)
    steps = re.findall(r"\[(\d+)\]|([\w/-]+)", place)
    for position, (index, key) in enumerate(steps, 1):
        child = node.value[int(index)] if index else next((v for k, v in node.value if k.value == key), None)
        if child is None:
            assert position == len(steps), f"the inventory has no {place}"
            return node, key
        node = child
    return node, ""


def _ini_as_yaml(text):
    """The section as YAML of the same length, in which each node has the place that it has in the real text."""
    # A variable that a fix has added has no room for the space after a colon, and stands last.
    return "#" + re.sub(r"(?m)^(\w+) = ", r"\1:  ", re.sub(r"(?m)^(\w+)=", r"#\1", text[1:]))


def _is_in_flow(text, place):
    return _find(text, place.rpartition("[")[0])[0].flow_style


def _end(node):
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return node.end_mark.index
    return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])


def _added(text, node, lines):
    end = _end(node)
    if node.flow_style:
        return _spliced(text, end - 1, end - 1, f"{', ' * bool(node.value)}{lines}")
    return _spliced(text, end, end, "\n" + textwrap.indent(lines, " " * node.start_mark.column))


def _indented(lines, column):
    return textwrap.indent(lines, " " * column).lstrip()


def _spliced(text, start, end, new):
    return text[:start] + new + text[end:]


def edits_in(finding):
    """The edits that a finding's fix gives."""
    blocks = [yaml.safe_load(found["lines"]) for found in _BLOCK.finditer(finding.fix) if "action:" in found["lines"]]
    return [edit for one in blocks for edit in (one["edits"] if isinstance(one, dict) else one)]
