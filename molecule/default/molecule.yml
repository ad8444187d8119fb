---
scenario:
  name: default
  test_sequence: [cleanup, converge, idempotence, verify, cleanup]
