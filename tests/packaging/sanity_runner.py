"""Runs ansible-test with tools from the package index alone: `python sanity_runner.py UV ARGUMENT...`.

ansible-test would fetch a script that installs pip, and one library as an archive, from two other hosts. Here uv
fills its environments instead, from the same lists of requirements. The tests themselves are unchanged.
"""

import os
import re
import subprocess
import sys

from ansible_test._internal import main
from ansible_test._internal.commands import sanity

UV, USERS_ENVIRONMENT = sys.argv.pop(1), dict(os.environ)


def install(args, python, commands, connection):
    lists = [text for command in commands for _, text in getattr(command, "requirements", ())]
    if wanted := re.sub(r" @ \S+", "", "\n".join(lists)):
        command = [UV, "--quiet", "pip", "install", "--python", python.path, "--requirement", "-"]
        subprocess.run(command, input=wanted, text=True, env=USERS_ENVIRONMENT, check=True)


sanity.run_pip = install
os.environ["HOME"] = os.environ["SANITY_HOME"]  # keeps these environments apart from ansible-test's own
main()
