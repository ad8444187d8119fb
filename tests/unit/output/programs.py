"""Programs that judge the output, installed with the lab's software where they are missing."""

import os
import shutil

import pytest

from tests.lab import install, why_unavailable
from tests.lab.software import system_program


def require_program(name):
    if found := shutil.which(name) or system_program(name):
        return found
    if reason := why_unavailable():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{name} is not on PATH, and is installed with the lab: {reason}")
    install()
    return system_program(name)
