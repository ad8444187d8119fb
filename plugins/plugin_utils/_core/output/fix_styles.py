"""Writes the lines of each fix in the style of the place that they go to: block or flow YAML, JSON or INI."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any, Literal

import yaml

from ..model.findings import Finding
from ..model.fix_lines import VARIABLES, scalar
from ..model.plan import Plan
from ..reading.yaml_text import YamlError, load_documents

Style = Literal["block", "flow", "json", "ini"]
# Takes a variable's name. Returns the text of the file that sets it, or would, and the line there if that is known.
WrittenIn = Callable[[str], tuple[str, int]]

_PLACE = re.compile(r"\b(?:berth|openshift)_\w+(?:\[\d+\]|\.[\w/-]*\w)*")
_BLOCK = re.compile(r'(?m)^(?P<lead>\S.*):\n(?P<lines>  (?:- |[\w./"-]+:\s).*(?:\n  .*)*)')
# The words before lines that are for a chart, a manifest or a command, and not for the inventory.
_ELSEWHERE = re.compile(
    r"chart value|(?:manifest|patches) of |ports of (?:its )?container|`oc apply|\b(?:add to|set) \S+ of [A-Z]"
)
_WIDTH = 100


def in_the_users_style(plan: Plan, written_in: WrittenIn) -> Plan:
    """Rewrites the blocks in a plan's fixes that go where block YAML is not valid. Use it once, on a finished plan."""
    root_of = cache(_root_of)
    written = cache(written_in)

    def restyled(finding: Finding, found: re.Match[str]) -> str:
        lead, first_key = found["lead"], found["lines"].partition(":")[0].strip()
        if _ELSEWHERE.search(lead):
            return found[0]
        is_variable = VARIABLES in lead or _PLACE.fullmatch(first_key)
        place = _PLACE.match(first_key if is_variable else [finding.where, *_PLACE.findall(lead)][-1])
        if not place:
            return found[0]
        steps = re.findall(r"[\w/-]+", place[0])
        text, line = written(steps[0])
        style = _style_at(text, root_of(text), line, steps, first_key)
        return found[0] if style == "block" else f"{lead}:\n{_rewritten(found['lines'], style, bool(is_variable))}"

    findings = (replace(one, fix=_BLOCK.sub(partial(restyled, one), one.fix)) for one in plan.findings)
    return replace(plan, findings=tuple(findings))


def _root_of(text: str) -> yaml.Node | None:
    try:
        return next(yaml.compose_all(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)), None)
    except yaml.YAMLError:
        return None


def _style_at(text: str, root: yaml.Node | None, line: int, steps: list[str], first_key: str) -> Style:
    """Returns the style of the list or mapping that takes the lines. Where it is yet to be written, that around it."""
    if not isinstance(root, yaml.MappingNode):
        return "ini" if re.search(r"(?m)^[^#;=\n]*\w\s*=", text) else "block"
    if re.match(r'\s*\{\s*"', text):
        return "json"
    holders = [(key, node) for node in _mappings_in(root) for key, _ in node.value if _PLACE.match(str(key.value))]
    holders.sort(key=lambda pair: (pair[0].value != steps[0], abs(pair[0].start_mark.line + 1 - line)))
    path: list[Any] = [holders[0][1] if holders else root]
    for step in steps[: steps.index(first_key)] if first_key in steps else steps:
        is_list = isinstance(path[-1], yaml.SequenceNode)
        children = enumerate(path[-1].value) if is_list else ((key.value, child) for key, child in path[-1].value)
        child = next((child for key, child in children if str(key) == step), None)
        if not isinstance(child, yaml.CollectionNode):
            break
        path.append(child)
    else:
        # The place may be an entry that the lines replace, or a list that they stand beside.
        if path[1:] and first_key.startswith("- ") != isinstance(path[-1], yaml.SequenceNode):
            path.pop()
    return "flow" if path[-1].flow_style else "block"


def _mappings_in(root: yaml.MappingNode) -> Iterator[yaml.MappingNode]:
    waiting, seen = [root], set()
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            yield node
            waiting += (child for _, child in node.value if isinstance(child, yaml.MappingNode))


def _rewritten(lines: str, style: Style, is_variable: bool) -> str:
    """Returns a block's entries or keys as they stand between brackets, or as the lines of an INI section."""
    try:
        value = load_documents(lines)[0][1]
    except YamlError:  # a masked value, which cannot be pasted in any style
        return lines
    if style == "ini" and is_variable:
        return "\n".join(f"  {name}={item!r}" for name, item in value.items())
    if style != "flow":
        return f"  {(repr(value) if style == 'ini' else json.dumps(value, ensure_ascii=False))[1:-1]}"
    first, *rest = _flow(value)[1:-1].split("\n")
    filled = [f"  {first}"]
    for piece in rest:
        filled[-1:] = [f"{filled[-1]} {piece}"] if len(filled[-1] + piece) < _WIDTH else [filled[-1], f"    {piece}"]
    return "\n".join(filled)


def _flow(value: Any) -> str:
    """Returns flow YAML, with a line break wherever one may be."""
    if isinstance(value, dict):
        return "{" + ",\n".join(f"{scalar(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    return "[" + ",\n".join(map(_flow, value)) + "]" if isinstance(value, list) else scalar(value)
