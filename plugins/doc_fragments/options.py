"""What the modules share, besides the settings."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  variables:
    description: Any other inventory variables, by their own names.
    type: dict
notes:
  - An option that is left out is read from the inventory variable C(berth_OPTION), or from the one that it names.
  - The variables are those of the first master, so a task on C(localhost) sees those of the group C(OSEv3).
  - It runs on the controller, and opens no connection to the task's host.
  - >-
    The modules of its action group accept each other's options, C(state), C(nodes_ready) and C(purpose) aside,
    and ignore those that they have no use for.
attributes:
  action_group:
    description: Use C(group/berth.openshift.berth) in C(module_defaults) to give these modules the same options.
    support: full
    membership: [berth.openshift.berth]
  check_mode:
    description: Can run in check mode, and then writes nothing.
    support: full
"""

    DETAILS = r"""
options:
  details:
    description: Returns the plan as data. Switch it off to keep a failure's output short.
    type: bool
    default: true
"""
