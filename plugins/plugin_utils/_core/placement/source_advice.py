"""Wording for a change to the source of a workload that someone else deploys."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..model.fix_lines import block
from ..model.objects import describe
from ..model.source import ChartValue, FieldPath, field_text, merged, nested, value_at
from ..model.wording import listed
from ..model.workload import Workload


def how_to_set_in_source(workload: Workload, path: FieldPath, value: Any) -> str:
    """Says how to set a field in the file or chart that the workload comes from.

    Ends a sentence. A list in `value` is added to the list that is there.
    """
    manifest, source = workload.manifest, workload.written and workload.written.source
    # A chart often hands one container a whole mapping, such as its securityContext.
    may_be_a_value = isinstance(value, dict) or all(isinstance(step, str) for step in path)
    if source and may_be_a_value and (found := source.value_to_set(manifest, path, value)):
        return f"set {values_named([found])}:\n{block(nested(found.keys, found.value))}"
    field = field_text(path)
    place = f" at {source.locate(manifest, path)}" if source else ""
    if isinstance(value, list):
        return f"add to {field} of {describe(manifest)}{place}:\n{block(value)}"
    whole = merged(value_at(manifest, path), value)
    return f"set {field} of {describe(manifest)}{place}:\n{block({path[-1]: whole})}"


def values_named(values: Sequence[ChartValue]) -> str:
    """Names chart values for a message, each with where it is set."""
    names = [".".join(value.keys) + _where_set(value) for value in values]
    return f"the chart value{'s' * (len(values) > 1)} {listed(names)}"


def _where_set(value: ChartValue) -> str:
    return f" (now at {value.location})" if value.location else f" (now in {value.given_by})" if value.given_by else ""
