---
all:
  vars:
    berth_settle: 0
    berth_check_hosts: false
    operator_ports: {health: auto}
    berth_operators:
      - {name: cloud, manifests: [cloud.yaml], ports: "{{ operator_ports }}"}
      - {name: metal, manifests: [metal.yaml], ports: "{{ operator_ports }}"}
