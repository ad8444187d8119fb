"""Writes a discovered inventory as YAML that Ansible reads as it was meant."""

from __future__ import annotations

import hashlib
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import yaml

from ..model.objects import Obj
from .credentials import FromVault

_HEADER = "# Written by berth's discover, from what runs on the cluster. Checksum: {}\n"
_HOW_TO_ADOPT = """\
# Copy it out of the output folder, then take the routers over:
#   ansible-playbook berth.openshift.install -i inventory.yml -e berth_adopt=true --check --diff
"""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    # Ansible would run what looks like a template, and whoever can edit a router could have put it there.
    is_template = not isinstance(text, FromVault) and re.search(r"\{[{%#]|^#jinja2", text)
    return dumper.represent_scalar("!unsafe" if is_template else "tag:yaml.org,2002:str", str(text))


def _sequence(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    is_short = len(items) <= 8 and all(isinstance(item, int | str) and len(str(item)) < 20 for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_short)


_Dumper.add_representer(str, _text)
_Dumper.add_multi_representer(str, _text)
_Dumper.add_representer(list, _sequence)


def inventory_text(variables: Obj, notes: Sequence[str]) -> str:
    lines = [
        textwrap.fill(" ".join(note.split()), 116, initial_indent="# - ", subsequent_indent="#   ") for note in notes
    ]
    comments = "".join(f"{line}\n" for line in ["#", "# To see to first:", *lines]) if notes else ""
    comments = "".join(character for character in comments if character.isprintable() or character == "\n")
    body = yaml.dump({"all": {"vars": variables}}, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
    return _with_header(_HOW_TO_ADOPT + comments + body)


def is_as_written(text: str) -> bool:
    """Tells whether it is a discovered inventory that nobody has changed since."""
    return text == _with_header(text.partition("\n")[2])


def _with_header(text: str) -> str:
    return _HEADER.format(hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12]) + text
