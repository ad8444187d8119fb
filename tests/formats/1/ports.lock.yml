# The ports that berth assigned. Commit this file, and they stay.
---
format: 1
inventories:
  "../inventory.yml": ae3300af2615
ports:
  default/main:
    no-sni: 10443
    sni: 10444
    stats: 1936
  default/side:
    http: 8080
    https: 8443
    no-sni: 10445
    sni: 10446
    stats: 1937
