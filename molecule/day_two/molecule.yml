---
scenario:
  name: day_two
  test_sequence: [destroy, create, converge, verify, destroy]
