"""Reads the keys `chart` and `values` of an entry."""

from __future__ import annotations

from typing import Any

from ..model.findings import Refusal, bad_input
from ..reading import values
from ..reading.chart_files import is_chart
from ..reading.fields import Fields
from ..reading.files import Files, parse_documents
from ..reading.helm import Chart, Values
from ..reading.manifests import read_text


def read_chart(entry: Fields, files: Files, release: str, namespace: str) -> Chart | None:
    """Reads an entry's chart and values. Returns None where a fault keeps it from being rendered."""
    known = len(entry.findings)
    name = entry.get("chart", values.text, "")
    if name and not is_chart(files.find(name)):
        fix = "Name a folder with a Chart.yaml, or a packed chart. `helm pull` fetches one from a repository."
        entry.report("chart", f"{name} is no Helm chart", fix)
    layers = []
    for position, item in enumerate(entry.get("values", values.items, [])):
        try:
            layers.append(read_values(item, files, entry.place(f"values[{position}]")))
        except Refusal as refusal:
            entry.findings.append(refusal.finding)
    return Chart(files.find(name), name, release, namespace, layers) if len(entry.findings) == known else None


def read_values(item: Any, files: Files, where: str) -> Values:
    """Takes the values, or the name of a file of them. Raises Refusal."""
    if isinstance(item, dict):
        return Values(item, given_by=where.removesuffix("[0]"))
    name = str(item)
    text = read_text(files, files.find(name), name, where)
    documents = parse_documents(text, name, where, []) or [(1, {})]
    line, data = documents[-1]
    if len(documents) > 1 or not isinstance(data, dict):
        raise bad_input(where, f"{name}, line {line}: values are one mapping", "Write them as in values.yaml.")
    return Values(data, name, text)
