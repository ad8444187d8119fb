"""Runs a node's module, or does the same work through its shell where the node's Python cannot run one."""

from __future__ import annotations

import base64
import re
import shlex
from collections.abc import Mapping
from typing import Any, ClassVar

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils._machine import HostError, Machine, Mode, encode

_FRAMED = re.compile(r"^berth-begin\r?\n(.*)^berth-end", re.DOTALL | re.MULTILINE)
# Linux allows an argument 128 KiB, and each layer of quoting adds to it.
_LONGEST_INLINE_INPUT = 32_000


class HostAction(ActionBase):
    """An action that runs a node's module, and falls back on the node's shell."""

    module: ClassVar[str]
    arguments: ClassVar[Mapping[str, Any]]

    def through_shell(self, machine: Machine, arguments: Mapping[str, Any], mode: Mode) -> dict[str, Any]:
        """Does the module's work through the node's shell."""
        raise NotImplementedError

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        try:
            # A copy, because Ansible adds its own keys to the arguments.
            result: dict[str, Any] = self._execute_module(self.module, dict(self._task.args), task_vars=task_vars)
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
        if not _python_is_unusable(result):
            return result
        Display().vv(f"{self.module} could not start, so the shell is used: {result.get('msg')}")
        _, arguments = self.validate_argument_spec(self.arguments)  # type: ignore[no-untyped-call]
        mode = Mode(bool(self._task.check_mode), bool(self._task.diff))
        try:
            result = self.through_shell(Machine(self._shell), arguments, mode)
        except HostError as error:
            raise AnsibleActionFail(str(error)) from None
        for warning in result.pop("warnings", ()):
            Display().warning(f"{(task_vars or {}).get('inventory_hostname')}: {warning}")
        return {"changed": False, "via": "shell", **result}

    def _shell(self, script: str, data: str) -> tuple[int, str]:
        # Input goes in the command where it fits: stdin rules out the terminal that `su` and `requiretty` need.
        payload = encode(data)
        inline = len(payload) <= _LONGEST_INLINE_INPUT
        feed = f"echo {base64.b64encode(payload).decode()} | base64 -d | " if inline else ""
        # The frame parts the output from login messages, and base64 keeps a terminal from changing it.
        framed = f'echo; echo berth-begin; {{ {feed}({script}) 2>&1; echo " $?"; }} | base64; echo berth-end'
        command, in_data = f"/bin/sh -c {shlex.quote(framed)}", None if inline else payload
        done = self._low_level_execute_command(command, in_data=in_data)  # type: ignore[no-untyped-call]
        found = _FRAMED.search(done["stdout"])
        try:
            output, _, status = base64.b64decode(found[1] if found else "").rpartition(b" ")
            return int(status), output.decode("utf-8", "surrogateescape")
        except ValueError:
            said = f"{done['stdout']}{done['stderr']}".strip()[-500:]
            raise HostError(f"the host can run neither this module's Python nor a shell command: {said}") from None


def _python_is_unusable(result: Mapping[str, Any]) -> bool:
    """Tells whether the module gave no result at all, or Ansible's wrapper refused the interpreter."""
    if not result.get("failed") or "via" in result:
        return False
    return "module_stdout" in result or bool(re.search(r"requires (a minimum of )?Python", str(result.get("msg"))))
