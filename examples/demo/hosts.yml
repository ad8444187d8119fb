nodes:
  hosts:
    infra[1:2].example.com: {openshift_node_group_name: node-config-infra}
  vars:
    openshift_hosted_routers:
      - name: public
      - name: internal
        ports: [8080, 8443]
        route_labels: exposure=internal
      - {name: partner, ports: auto, namespace_labels: team=partner}
