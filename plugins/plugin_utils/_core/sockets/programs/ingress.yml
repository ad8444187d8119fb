- name: ingress-nginx
  source: kubernetes/ingress-nginx pkg/flags/flags.go, rootfs/Dockerfile
  images: [ingress-nginx/controller]
  commands: [nginx-ingress-controller]
  low_ports: true
  user: 101
- name: traefik
  source: traefik/traefik Dockerfile
  images: [traefik]
  commands: [traefik]
  low_ports: false
  user: 0
