"""Translates edits that were written for 3.11's DeploymentConfig into edits of a Deployment."""

from __future__ import annotations

from typing import Any

from ..model.objects import dig, mapping
from .edit import Edit
from .path import Path, format_path

_STRATEGY = ("spec", "strategy")
_ROLLING = (*_STRATEGY, "rollingParams")
_TYPE = (*_STRATEGY, "type")
_SELECTOR = ("spec", "selector")
_MEANINGLESS = frozenset(
    {("spec", "triggers"), ("spec", "test")}
    | {(*_STRATEGY, name) for name in ("activeDeadlineSeconds", "resources", "labels", "annotations")}
    | {(*_STRATEGY, name) for name in ("recreateParams", "customParams")}
    | {(*_ROLLING, name) for name in ("intervalSeconds", "updatePeriodSeconds", "timeoutSeconds", "pre", "post")}
)
_DIFFERING = frozenset({_SELECTOR, *(path[:2] for path in _MEANINGLESS)})
_SELECTOR_FIELDS = ("matchLabels", "matchExpressions")


def for_deployment(edit: Edit) -> tuple[Edit | None, list[str]]:
    """Returns the edit that means the same there, if any part of it does, and the paths that have no meaning."""
    path = edit.path
    if len(path) > 1 and path[:2] not in _DIFFERING:
        return edit, []
    if any(path[:length] in _MEANINGLESS for length in (2, 3, 4)) or (path, edit.value) == (_TYPE, "Custom"):
        return None, [format_path(path)]
    dropped: list[str] = []
    value = _translate_value(edit.value, path, dropped)
    curr_value = _translate_value(edit.curr_value, path, [])
    action = edit.action
    if path == _ROLLING and action == "put":
        # What a DeploymentConfig leaves out here is 0, which berth has rendered; a Deployment would make it 25%.
        action = "update"
    if path[:3] == _ROLLING:
        path = (*_STRATEGY, "rollingUpdate", *path[3:])
    elif path[:2] == _SELECTOR and len(path) > 2 and path[2] not in _SELECTOR_FIELDS:
        path = (*_SELECTOR, "matchLabels", *path[2:])
    return edit._replace(action=action, path=path, value=value, curr_value=curr_value), dropped


def without_idle_parameters(obj: Any) -> Any:
    """Drops a Deployment's `rollingUpdate` under Recreate.

    A DeploymentConfig ignores it, but a Deployment is refused.
    """
    strategy = mapping(obj, "spec", "strategy")
    if dig(obj, "kind") != "Deployment" or strategy.get("type") != "Recreate":
        return obj
    kept = {key: item for key, item in strategy.items() if key != "rollingUpdate"}
    return {**obj, "spec": {**obj["spec"], "strategy": kept}}


def _translate_value(value: Any, path: Path, dropped: list[str]) -> Any:
    if path == _TYPE and str(value).lower() == "rolling":
        return "RollingUpdate"
    if not isinstance(value, dict) or path not in (("spec",), _STRATEGY, _ROLLING, _SELECTOR):
        return value
    if path == _SELECTOR:
        return value if value.keys() <= set(_SELECTOR_FIELDS) else {"matchLabels": value}
    kept = {}
    for key, item in value.items():
        if (*path, key) in _MEANINGLESS:
            dropped.append(format_path((*path, key)))
        else:
            kept["rollingUpdate" if (*path, key) == _ROLLING else key] = _translate_value(item, (*path, key), dropped)
    return kept
