"""What berth's actions on the controller have in common."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from ansible import constants
from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from .._core.inventory.certificates import RemoteFiles
from .._core.inventory.variables import as_variables
from .._core.inventory.wanted import Given
from .._core.output.plan_json import plan_data
from .._core.output.terminal import paragraphs, printable, verdict
from .._core.planning.gate import redact
from .._core.reading import values
from .._core.reading.values import Unusable
from .._runs import outputs
from .._runs.planning import refused
from .._runs.result import Result
from .._runs.workspace import Workspace
from .collector import collector_paused
from .environment import environment_set
from .internals import task_environment
from .inventory import Inventory
from .plain import plain

_COLOURS = {"error": "COLOR_ERROR", "warning": "COLOR_WARN", "info": "COLOR_SKIP"}


class BerthAction(ActionBase):
    """An action that reads the inventory, does one run, and shows its result."""

    _requires_connection = False
    _supports_check_mode = True
    has_workloads: ClassVar[bool] = True
    own_options: ClassVar[tuple[str, ...]] = ("details",)

    shows_table = True
    inventory: Inventory
    task_vars: Mapping[str, Any]
    workspace: Workspace

    def perform(self) -> Result:
        """Does the action's run."""
        raise NotImplementedError

    def is_changing(self) -> bool:
        """Tells whether this is a step of install or uninstall."""
        return False

    def remote_files(self) -> RemoteFiles | None:
        return None

    @collector_paused()
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        try:
            options = plain(self._task.args)
            overrides = as_variables({name: item for name, item in options.items() if name not in self.own_options})
            details = values.flag(options.get("details", True))
        except Unusable as fault:
            raise AnsibleActionFail(f"{fault.cause}. {fault.fix}") from None
        self.inventory = Inventory(self._task, self.task_vars, self._templar)
        given = self.inventory.given(overrides, self.remote_files(), changing=self.is_changing())
        with environment_set(task_environment(self)):
            self.workspace = self.open_workspace(given)
            self.workspace.announce = self.say
            return self.answer(details)

    def open_workspace(self, given: Given) -> Workspace:
        return Workspace(given, self.inventory.paths, bool(self._task.check_mode), workloads=self.has_workloads)

    def answer(self, details: bool) -> dict[str, Any]:
        """Does the run, shows it, and returns the task's result."""
        result = refused(self.workspace) if self.inventory.refusals else self.perform()
        if result.pending:
            return {"changed": False, "pending": True, **result.values}
        plan, folder = result.plan, self.workspace.folder.path
        self._show(result)
        has_report = self.shows_table and not self._task.check_mode and (folder / outputs.REPORT).is_file()
        summary = f"{verdict(plan.findings)}{f'; see {folder}/{outputs.REPORT}' if has_report else ''}"
        answer = {"changed": result.changed, "failed": plan.failed, "msg": summary}
        if details:
            data = plan_data(plan)
            answer |= {key: data[key] for key in ("workloads", "secrets", "findings", "not_checked")}
            return {**answer, "manifests": plain(plan.objects), "output_dir": str(folder), **result.values}
        if not plan.failed:
            self.say(summary)
        # Ansible prints a failed result whole, as JSON.
        wanted = ("diff",) if plan.failed else ("diff", "preparation")
        return answer | {key: result.values[key] for key in wanted if key in result.values}

    def say(self, text: str, colour: str | None = None) -> None:
        """Shows a line at once, with secrets masked, unless the task has `no_log`."""
        if not self._task.no_log:
            Display().display(printable(redact(text, self.workspace.wanted.secrets)), color=colour)

    def _show(self, result: Result) -> None:
        if result.notes:
            self.say("\n".join(result.notes) + "\n\n")
        for text, severity in paragraphs(result.plan, verbose=Display().verbosity > 0, table=self.shows_table):
            self.say(f"{text}\n\n", getattr(constants, _COLOURS[severity]) if severity else None)
