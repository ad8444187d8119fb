---
galaxy_info:
  author: The berth maintainers
  description: Render workloads, assign their ports and check them, with no connection
  license: Apache-2.0
  min_ansible_version: "2.16"
dependencies: []
