---
galaxy_info:
  author: The berth maintainers
  description: Check the host ports of what already runs
  license: Apache-2.0
  min_ansible_version: "2.16"
dependencies: []
