all:
  vars:
    berth_check_hosts: false
    openshift_hosted_router_selector: kubernetes.io/os=linux
    openshift_hosted_routers:
      - name: main
      - {name: side, ports: auto}
