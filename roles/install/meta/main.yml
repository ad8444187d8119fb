---
galaxy_info:
  author: The berth maintainers
  description: Check workloads, apply them and wait for their rollouts
  license: Apache-2.0
  min_ansible_version: "2.16"
dependencies: []
