---
nodes:
  hosts:
    infra1.invalid: {openshift_node_group_name: node-config-infra}
  vars:
    berth_settle: 0
    openshift_hosted_routers:
      - {name: main}
      - {name: side, ports: ["8080:8080", "8443:8443"]}
