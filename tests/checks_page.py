"""Writes the table of checks into docs/checks.md, and their names into the schema."""

import inspect
import json
import re
from pathlib import Path

from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import CHECKS

from tests.playbook import ROOT

PAGE, SCHEMA = ROOT / "docs" / "checks.md", ROOT / "schemas" / "variables.json"


def page_text():
    rows = ["| Check | Finds | Fix | In `audit` |", "|---|---|---|---|"]
    for check in CHECKS:
        source = Path(inspect.getfile(check.function)).resolve().relative_to(ROOT)
        name = f"[`{check.id}`](../{source.as_posix()})"
        rows.append(f"| {name} | {check.finds} | {check.fix} | {'yes' if 'audit' in check.runs else 'no'} |")
    table = "\n".join(rows)
    return re.sub(
        r"(?<=table\.py\. -->\n).*?(?=<!-- end -->)", lambda _: f"\n{table}\n\n", PAGE.read_text(), flags=re.S
    )


def schema_text():
    names = json.dumps([check.id for check in CHECKS if check.waivable])
    return re.sub(r'\[\s*"edit",\s*"port-conflict",[^]]*]', names, SCHEMA.read_text())


if __name__ == "__main__":
    PAGE.write_text(page_text())
    SCHEMA.write_text(schema_text())
