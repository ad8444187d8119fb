---
galaxy_info:
  author: The berth maintainers
  description: Plan against the cluster, and against the hosts that the entry point probe has read
  license: Apache-2.0
  min_ansible_version: "2.16"
dependencies: []
