"""The Python libraries that only some runs need. They do not come with ansible-core."""

from __future__ import annotations

import shlex
import sys

OPTIONAL = {"jmespath": "jmespath>=1.0.1", "urllib3": "urllib3>=1.26", "kubernetes": "kubernetes>=31,!=36.*"}


def missing(name: str) -> tuple[str, str]:
    """Returns the cause and the fix for a library that is not installed."""
    command = shlex.join([sys.executable, "-m", "pip", "install", OPTIONAL[name]])
    return f"the Python library `{name}` is not installed where Ansible runs", f"Run: {command}"
