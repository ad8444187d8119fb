---
# Workloads from public bug reports, each of which met something on its host.
conflicts_more:
  - name: ingress-health
    namespace: conflicts
    kind: DaemonSet
    image: localhost/busybox:1
    host_network: true
    ports: {status: 10254}
  - name: api-balancer
    namespace: conflicts
    kind: DaemonSet
    image: localhost/busybox:1
    host_network: true
    ports: {api: 9443}
  - {name: speaker, manifests: [vendor/speaker.yml]}
  - {name: controller, manifests: [vendor/controller.yml], binds: [8080]}
  - {name: nginx, manifests: [vendor/nginx.yml]}
