"""Writes what comes from the tables of settings and of checks: module options, the manual's tables and the schema."""

import json
import re
import textwrap

from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.settings import TABLE

from tests import checks_page
from tests.playbook import ROOT

FRAGMENTS = {"plan": "DOCUMENTATION", "live": "CLUSTER", "apply": "APPLY"}


def default_of(row):
    """As a user writes it. None where there is no such value."""
    if row.type.definition == "portRange":
        return "-".join(map(str, row.default))
    return None if row.default in (None, "", ()) else row.default


def spelt(value):
    return str(value).lower() if isinstance(value, bool) else str(value)


def sentence(row):
    *others, last = [f"`{choice}`" for choice in row.type.choices] or [""]
    return row.text + (f" One of {', '.join(others)} and {last}." if others else "")


def option_lines(row):
    text = sentence(row)
    if default_of(row) is not None:
        text += f" By default `{spelt(default_of(row))}`."
    if row.variable != f"berth_{row.option}":
        text += f" Its variable is `{row.variable}`."
    lines = textwrap.wrap(re.sub(r"`([^`]*)`", r"C(\1)", text), 114, break_on_hyphens=False)
    description = "".join(f"      {line}\n" for line in lines)
    return f"  {row.option}:\n    description: >-\n{description}    type: {row.type.option_type}\n"


def fragments_text():
    text = '"""The settings as module options. `make docs` writes this file from the table in `settings.py`."""\n'
    parts = []
    for scope, name in FRAGMENTS.items():
        options = "".join(option_lines(row) for row in TABLE if row.scope == scope and row.option)
        parts.append(f'    {name} = r"""\noptions:\n{options}"""\n')
    return f"{text}\n\nclass ModuleDocFragment:\n" + "\n".join(parts)


def page_text(page):
    for scope in FRAGMENTS:
        rows = ["| Variable | Meaning | Default |", "|---|---|---|"]
        for row in (row for row in TABLE if row.scope == scope):
            names = ", else ".join(f"`{name}`" for name in (row.variable, *row.aliases))
            default = "" if default_of(row) is None else f"`{spelt(default_of(row))}` "
            rows.append(f"| {names} | {sentence(row)} | {default}|")
        before, start, rest = page.partition(f"<!-- {scope}: `make docs` writes this from settings.py. -->\n")
        page = "\n".join([before + start, *rows, "", rest[rest.index("<!-- end -->") :]])
    return page


def reference(name):
    return {"$ref": f"#/definitions/{name}"}


def shape(kind):
    if kind.choices:
        any_case = "|".join(re.sub("[a-z]", lambda m: f"[{m[0].upper()}{m[0]}]", c.lower()) for c in kind.choices)
        spellings = [{"enum": list(kind.choices)}, {"type": "string", "pattern": f"^({any_case})$"}]
        return {"anyOf": [*spellings, reference("later")]}
    one = reference(kind.definition)
    return {"anyOf": [{"type": "array", "items": one}, one, reference("spelt")]} if kind.is_list else one


def schema_text(text):
    """The variables that the table does not have, such as the defaults of shards, stay as they are written."""
    properties = {}
    for row in TABLE:
        properties[row.variable] = {"description": row.text, **shape(row.type)}
        if default_of(row) is not None:
            properties[row.variable]["default"] = default_of(row)
        if row.example:
            properties[row.variable]["examples"] = [row.example]
        for earlier, alias in zip((row.variable, *row.aliases), row.aliases, strict=False):
            properties[alias] = {"description": f"Used when `{earlier}` is unset.", **shape(row.type)}
    written = json.loads(text)["properties"]
    properties |= {name: written[name] for name in written if name not in properties and not name.startswith("berth_")}
    lines = ",\n".join(f'    "{name}": {json.dumps(value)}' for name, value in properties.items())
    return re.sub(r'(?<=\n  "properties": {\n).*?(?=\n  },)', lambda _: lines, text, count=1, flags=re.S)


def files():
    """Each file with the text that it should have."""
    page = ROOT / "docs/variables.md"
    return {
        ROOT / "plugins/doc_fragments/settings.py": fragments_text(),
        page: page_text(page.read_text()),
        checks_page.SCHEMA: schema_text(checks_page.schema_text()),
        checks_page.PAGE: checks_page.page_text(),
    }


if __name__ == "__main__":
    for path, content in files().items():
        path.write_text(content)
