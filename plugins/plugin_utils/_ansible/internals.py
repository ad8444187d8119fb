"""All that berth needs from Ansible and that has no public interface.

Where a release of Ansible has moved one of these, the run stops. To go on without it could pick the wrong cluster or
print a secret.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import ansible
from ansible import errors
from ansible.inventory import manager
from ansible.parsing import vault
from ansible.parsing.dataloader import DataLoader
from ansible.release import __version__

_TAGS_VALUES = tuple(map(int, __version__.split(".")[:2])) >= (2, 19)


def _unsupported(purpose: str) -> Exception:
    # Not an AnsibleError, which callers take for a fault in one variable.
    return NotImplementedError(
        f"berth cannot {purpose} with ansible-core {__version__}. Upgrade berth, or use an older ansible-core."
    )


def _private(holder: Any, path: str, purpose: str) -> Any:
    for name in path.split("."):
        if not hasattr(holder, name):
            raise _unsupported(purpose)
        holder = getattr(holder, name)
    return holder


def inventory_of(variable_manager: Any) -> Any:
    return _private(variable_manager, "_inventory", "read the inventory")


def parsed_sources(inventory: Any) -> list[str]:
    return list(_private(inventory, "_inventory.processed_sources", "tell which inventory files were read"))


def is_skipped_in_folders(name: str) -> bool:
    """Tells whether Ansible passes over a file of this name in an inventory folder."""
    return bool(_private(manager, "IGNORED.search", "tell which inventory files are skipped")(os.fsencode(name)))


def origin_of(value: Any) -> tuple[str, int]:
    """Returns the file and line that a value was read from. Without them a fix only looks different, so it goes on."""
    if not _TAGS_VALUES:
        path, line, _ = getattr(value, "ansible_pos", (None, 0, 0))
    else:
        tag = getattr(sys.modules.get("ansible._internal._datatag._tags"), "Origin", None)
        origin = tag and tag.get_tag(value)
        path, line = getattr(origin, "path", None), getattr(origin, "line_num", 0)
    return str(path or ""), line or 0


def set_by_tasks(variable_manager: Any) -> list[Mapping[str, Mapping[str, Any]]]:
    """Returns what set_fact, register and include_vars have set, by host."""
    caches = ("_nonpersistent_fact_cache", "_vars_cache")
    return [_private(variable_manager, name, "read the variables that tasks have set") for name in caches]


def enclosing(task: Any) -> Iterator[Any]:
    """Yields the blocks and includes around a task."""
    while task := _private(task, "_parent", "find the secrets in module_defaults"):
        yield task


def task_environment(action: Any) -> dict[str, str]:
    """Returns the `environment` of a task, its blocks and its play, as a module would get it."""
    found: dict[str, Any] = {}
    _private(action, "_compute_environment_string", "read a task's environment")(found)
    return {str(name): str(value) for name, value in found.items()}


def decrypt(loader: Any, content: bytes) -> bytes:
    """Decrypts a vaulted file in memory. The loader's public way leaves the clear text in a temporary file."""
    return bytes(_private(loader, "_vault.decrypt", "decrypt a file")(content))


@cache
def _vault_type() -> type:
    """Asks Ansible what it makes of `!vault`, so that the class may have any name."""
    found = type(DataLoader().load("!vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  00\n"))
    if found.__module__ == "builtins" or issubclass(found, str):
        raise _unsupported("recognise vaulted values")
    return found


def is_vaulted(value: Any) -> bool:
    return isinstance(value, _vault_type())


def was_vaulted(value: Any) -> bool:
    """Tells whether a text is a decrypted value, as set_fact stores one. Ansible remembers that from 2.19 on."""
    if not (_TAGS_VALUES and isinstance(value, str)):
        return False
    return bool(_private(vault, "VaultHelper.get_ciphertext", "recognise decrypted values")(value, with_tags=False))


@cache
def _omit() -> object:
    return _private(ansible, "_internal._templating._utils.Omit", "recognise `omit`")


def is_omit(value: Any) -> bool:
    """Tells whether a value is Ansible's `omit`. `omit` is a text before ansible-core 2.19."""
    return value.startswith("__omit_place_holder__") if isinstance(value, str) else _TAGS_VALUES and value is _omit()


def means_omitted(error: Exception) -> bool:
    return isinstance(error, getattr(errors, "AnsibleValueOmittedError", ()))
