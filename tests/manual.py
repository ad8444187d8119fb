"""The manual's fenced blocks, and how each is tested. Run as a module, it rewrites the output that they show.

- `console`: one `$ command`, then whole paragraphs of what it prints. `berth` runs in examples/gate, and a playbook on
  an inventory under examples/. The tutorial's runs in the lab.
- `sh`: commands that must succeed in the lab, page by page; in the README, those that tests/packaging runs.
- `yaml`: a file for those commands, if its first line is `# NAME.yml`; else variables that must plan cleanly, edits
  with their results, or the role that the cluster tests grant.
"""

import difflib
import re
import shlex
import tempfile
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.command import berth, use_renderers
from tests.playbook import ROOT, run_playbook

PAGES = sorted(
    path for pattern in ("*.md", "docs/*.md", "examples/*.md", "roles/*/*.md") for path in ROOT.glob(pattern)
)
FENCED = re.compile(r"^ *(```|~~~)(.*?)\n(.*?)^ *\1$", re.S | re.M)
WIDTH = 116


class Block(NamedTuple):
    page: Path
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    @property
    def file_name(self):
        named = re.match(r"# (\S+\.yml)\n", self.text)
        return named and named[1]

    @property
    def command(self):
        return self.text.splitlines()[0].removeprefix("$ ")

    @property
    def kind(self):
        """Which test takes the block. None if no test does."""
        if self.language == "sh":
            return "setup" if self.page.name == "README.md" else "lab"
        if self.language == "console":
            if self.page.name == "tutorial.md":
                return "lab"
            return {"berth": "command", "ansible-playbook": "playbook"}.get(self.command.split()[0])
        if self.language != "yaml":
            return None
        if self.file_name:
            return "lab"
        if "name: berth-preflight" in self.text:
            return "role"
        return "edits" if self.page.name == "edits.md" else "variables"


def all_blocks():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for found in FENCED.finditer(text):
            yield Block(page, text.count("\n", 0, found.start()) + 1, found[2], found[3])


def blocks(kind):
    found = [block for block in all_blocks() if block.kind == kind]
    assert found, f"the manual has no block of the kind {kind}"
    return found


def run_offline(block):
    """What the command of a `console` block prints."""
    program, *words = shlex.split(block.command)
    if program == "berth":
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(ROOT / "examples/gate")
            if "check" in words:
                use_renderers(patch)
            return berth(*words).out
    option, inventory, playbook = words
    assert option == "-i"
    with tempfile.TemporaryDirectory() as folder:
        return run_playbook(playbook.removeprefix("berth.openshift."), ROOT / inventory, folder).output


def _wrapped(line):
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    is_table_row = "  " in line.strip()
    return line if is_table_row else textwrap.fill(line, WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def refreshed(block, output):
    """The block's text, with each paragraph replaced by the one in the output that is most like it."""
    output = re.sub(r"(?m)^(TASK|PLAY|ok:|changed:) .*", "", output)
    printed = ["\n".join(map(_wrapped, part.splitlines())) for part in re.split(r"\n\n+", output.strip("\n"))]
    first, _, shown = block.text.rstrip("\n").partition("\n")

    def closest(paragraph):
        return max(printed, key=lambda one: difflib.SequenceMatcher(None, paragraph.split(), one.split()).ratio())

    return first + "\n" + "\n\n".join(map(closest, shown.split("\n\n"))) + "\n"


if __name__ == "__main__":
    for one in blocks("command") + blocks("playbook"):
        text = one.page.read_text(encoding="utf-8")
        one.page.write_text(text.replace(one.text, refreshed(one, run_offline(one))), encoding="utf-8")
