"""The `main` of both modules that prepare a node."""

from typing import Any, Mapping

from ansible.module_utils.basic import AnsibleModule

from ._machine import HostError, HostTask, Mode, run_here


def run_module(specification: Mapping[str, Any], task: HostTask) -> None:
    module = AnsibleModule(argument_spec=specification, supports_check_mode=True)
    try:
        result = run_here(task, module.params, Mode(module.check_mode, module._diff))
    except HostError as error:
        module.fail_json(msg=str(error), via="python")
    for warning in result.pop("warnings"):
        module.warn(warning)
    module.exit_json(via="python", **result)
