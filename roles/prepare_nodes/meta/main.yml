---
galaxy_info:
  author: The berth maintainers
  description: Reserve a plan's ports on a node, and open them in its firewall
  license: Apache-2.0
  min_ansible_version: "2.16"
dependencies: []
