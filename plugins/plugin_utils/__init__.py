"""Has Python's own loader read this package.

Ansible's keeps no bytecode, and compiling these files on every run takes longer than planning a small inventory.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location


class _SourceFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None, /) -> ModuleSpec | None:
        if not (path and name.startswith(f"{__name__}.")):
            return None
        file = os.path.join(path[0], f"{name.rpartition('.')[2]}.py")
        return spec_from_file_location(name, file) if os.path.isfile(file) else None


sys.meta_path.insert(0, _SourceFinder())
