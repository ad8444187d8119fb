---
all:
  vars:
    berth_inventory_id: day-two  # the changes are made from an inventory file of another name
    berth_settle: 0
    berth_trusted_sources: [10.99.0.1]  # the load balancer, for its health checks
    openshift_hosted_router_selector: kubernetes.io/os=linux
    openshift_hosted_routers:
      # The load balancer runs in the hub, where the API server has 443.
      - name: main
        ports: ["7080:7080", "7443:7443"]
      - name: side
        ports: ["8080:8080", "8443:8443"]
