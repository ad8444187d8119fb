---
namespace: berth
name: openshift
version: 1.1.0
readme: README.md
authors:
  - The berth maintainers
description: Router shards and operators that share hosts, each on its own ports, checked before anything changes
license:
  - Apache-2.0
tags: [openshift, kubernetes, networking, infrastructure]
repository: https://berth.example/berth.git
dependencies: {}
build_ignore:
  - "*.orig"
  - "*.rej"
  - "*.tar.gz"
  - "*/.*"
  - "*/berth-out"
  - "*~"
  - .*
  - ansible.cfg
  - benchmarks
  - berth-out
  - collections
  - dist
  - Makefile
  - molecule
  - plugins/plugin_utils/_cli
  - pyproject.toml
  - requirements-*.txt
  - tests
