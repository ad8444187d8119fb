"""Reads kubernetes objects from files and folders."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..model.findings import Finding, bad_input
from ..model.objects import Obj, dig
from . import limits
from .files import SAVE_AGAIN, FileProblem, Files
from .yaml_text import TOO_DEEP

_SUFFIXES = (".yaml", ".yml", ".json")
HOW_TO_NAME = "Name a readable file or folder. A relative path starts at the inventory, else at the current folder."
_HOW_TO_MAKE = "Give YAML or JSON such as `kubectl get -o yaml`, `helm template` or `kustomize build` prints."
KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def read_text(files: Files, path: Path, name: str, where: str) -> str:
    """Reads a manifest file's text. Raises Refusal."""
    try:
        return files.text(path, limits.MANIFEST_BYTES)
    except FileProblem as problem:
        raise bad_input(where, f"{name} {problem}", problem.fix or HOW_TO_NAME) from None


def no_objects(where: str, place: str) -> Finding:
    return bad_input(where, f"{place}: it holds no Kubernetes object", _HOW_TO_MAKE).finding


def is_manifest_name(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES) and not name.startswith(".") and name not in KUSTOMIZATIONS


def objects_in(document: Any, place: str, where: str) -> Iterator[Obj]:
    """Yields the objects of one document, which may be a List."""
    if place.count(", item") > limits.NESTING:
        cause = f"{place.partition(', item')[0]}: {TOO_DEEP}"
        raise bad_input(where, cause, _HOW_TO_MAKE)
    kind = dig(document, "kind")
    if isinstance(kind, str) and kind.endswith("List") and isinstance(document.get("items", 0), list | None):
        # The API server's own lists, such as PodList, name the kind once.
        shared = {"apiVersion": document.get("apiVersion"), "kind": kind.removesuffix("List")}
        for position, item in enumerate(document["items"] or ()):
            if kind != "List" and isinstance(item, dict) and "kind" not in item:
                item.update(shared)
            if _missing_part(item):
                yield from objects_in(item, f"{place}, items[{position}]", where)
            else:
                yield item
    elif isinstance(document, list) and document:
        for position, item in enumerate(document):
            yield from objects_in(item, f"{place}, item {position}", where)
    elif is_cut_list(document):
        raise bad_input(where, f"{place}: it is cut short: the list lacks its closing `kind`", SAVE_AGAIN)
    elif missing := _missing_part(document):
        raise bad_input(where, f"{place}: not a Kubernetes object: it has no {missing}", _HOW_TO_MAKE)
    else:
        yield document


def is_cut_list(document: Any) -> bool:
    """Tells whether it is a List without its end. kubectl sorts the keys, so `kind` follows the items."""
    return isinstance(document, dict) and document.keys() == {"apiVersion", "items"}


def _missing_part(document: Any) -> str:
    if not isinstance(document, dict) or not isinstance(document.get("kind"), str):
        return "kind"
    if not isinstance(document.get("apiVersion"), str):
        return "apiVersion"
    metadata = document.get("metadata")
    return "" if isinstance(metadata, dict) and metadata.get("name") else "metadata.name"
