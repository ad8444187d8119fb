---
galaxy_info:
  author: The berth maintainers
  description: Remove the objects that this inventory installed
  license: Apache-2.0
  min_ansible_version: "2.16"
dependencies: []
