# With `auto`, each shard gets a metrics port of its own.
nodes:
  hosts:
    infra1.example.com: {openshift_node_group_name: node-config-infra}
  vars:
    openshift_hosted_routers:
      - {name: first, router_stats_port: auto}
      - {name: second, router_stats_port: auto, ports: ["8080:8080", "8443:8443"]}
