---
requires_ansible: ">=2.16.0"
action_groups:
  berth:
    - apply
    - audit
    - discover
    - plan
    - preflight
    - survey
