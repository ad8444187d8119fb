# Both shards give their metrics listener port 1935, so the second one never becomes ready.
nodes:
  hosts:
    infra1.example.com: {openshift_node_group_name: node-config-infra}
  vars:
    openshift_hosted_routers:
      - {name: first, router_stats_port: 1935}
      - {name: second, router_stats_port: 1935, ports: ["8080:8080", "8443:8443"]}
