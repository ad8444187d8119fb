"""The host of berth's plays on the controller."""

from __future__ import annotations

DOCUMENTATION = r"""
name: controller
short_description: Give C(localhost), unless the limit leaves it out
version_added: 1.1.0
author: The berth maintainers (!UNKNOWN)
description:
  - For the C(hosts) of a play. It fails where Ansible would skip the play, and end with success having done nothing.
"""

EXAMPLES = r"""
- name: Install
  hosts: "{{ lookup('berth.openshift.controller') }}"
  roles: [berth.openshift.install]
"""

RETURN = r"""
_raw:
  description: The text V(localhost).
  type: list
  elements: str
"""

from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager
from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms: Any, variables: Any = None, **options: Any) -> list[str]:
        if limit := variables.get("ansible_limit"):
            inventory = InventoryManager(self._loader, parse=False)
            for group, hosts in variables.get("groups", {}).items():
                inventory.add_group(group)
                for host in hosts:
                    inventory.add_host(host, group)
            inventory.subset(limit)
            if not inventory.get_hosts("localhost"):
                raise AnsibleError("berth runs on localhost, and would do nothing: add localhost to --limit")
        return ["localhost"]
