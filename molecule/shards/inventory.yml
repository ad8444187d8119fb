---
all:
  vars:
    berth_settle: 0
    openshift_hosted_router_selector: kubernetes.io/os=linux
    openshift_hosted_routers:
      - name: main
      - name: side
        ports: ["8080:8080", "8443:8443"]
      - name: team
        namespace: team-ingress
        ports: [auto, auto]
        namespace_labels: team=a
