---
scenario:
  name: shards
