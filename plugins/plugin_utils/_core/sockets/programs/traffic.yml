# Load balancers, proxies, ingress controllers, DNS and boot services. Every entry is model-labelled from its `source`.
- name: metallb-speaker
  source: metallb/metallb speaker/main.go, internal/k8s/k8s.go
  images: [metallb/speaker]
  entrypoints: [speaker]
  signs: [METALLB_ML_BIND_ADDR, METALLB_NODE_NAME METALLB_HOST]
  go: true
  ports:
    - {name: metrics, port: 7472, set: --port, host: [--host, METALLB_HOST], before: "0.16"}
    - {name: metrics, port: 9120, set: --port, since: "0.16"}
    - {name: health, port: 17472, address: 127.0.0.1, set: --health-probe-port, since: 0.16.1}
    - {name: health, port: 17472, address: 127.0.0.1, since: "0.16", before: 0.16.1}
    - name: memberlist
      port: 7946
      protocol: [TCP, UDP]
      set: [--ml-bindport, METALLB_ML_BIND_PORT]
      host: [--ml-bindaddr, METALLB_ML_BIND_ADDR]
      when: [--ml-bindaddr, METALLB_ML_BIND_ADDR]
- name: frr-metrics
  source: metallb/metallb frr-tools/metrics/exporter.go; metallb/frr-k8s cmd/metrics/exporter.go
  commands: [frr-metrics]
  go: true
  ports:
    - {name: metrics, set: --metrics-port, host: [--metrics-bind-address, --host, METALLB_HOST]}
- name: frr-helpers
  source: metallb/frr-k8s frr-tools/reloader, cmd/status
  commands: [frr-reloader.sh, frr-status]
- name: frr-k8s
  source: metallb/frr-k8s cmd/frr-k8s-controller/main.go, and cmd/main.go at v0.0.15
  commands: [frr-k8s]
  go: true
  complete: false
  ports:
    - {name: metrics, port: "127.0.0.1:7572", set: --metrics-bind-address, before: 0.0.23}
    - {name: metrics, port: "0.0.0.0:9140", set: --metrics-bind-address, since: 0.0.23}
    - {name: health, port: "127.0.0.1:8081", set: --health-probe-bind-address, before: 0.0.16}
    - {name: health, port: "127.0.0.1:7572", set: --health-probe-bind-address, since: 0.0.23}
- name: frr-k8s-webhook
  source: metallb/frr-k8s cmd/statuscleaner/main.go
  images: [frr-k8s]
  only_if: "word:statuscleaner"
  go: true
  ports:
    - {name: webhook, port: 19443, set: --webhook-port}
- name: kube-vip
  source: kube-vip/kube-vip cmd/kube-vip.go, pkg/kubevip/config_envvar.go
  images: [kube-vip, kube-vip-iptables]
  commands: [kube-vip]
  signs: [vip_arp, vip_interface]
  ignores: [port, lb_port, --port, --lbPort]
  go: true
  ports:
    - {name: metrics, port: ":2112", set: [prometheus_server, --prometheusHTTPServer]}
    - {name: health, set: [health_check_port, --healthCheckPort]}
- name: purelb-lbnodeagent
  source: purelb/purelb cmd/lbnodeagent/main.go
  images: [purelb/lbnodeagent]
  go: true
  complete: false
  ports:
    - {name: metrics, port: 7472, set: --port, host: [--host, PURELB_HOST]}
- name: openelb-speaker
  source: openelb/openelb cmd/speaker/app/options/options.go, pkg/speaker
  images: [openelb-speaker]
  commands: [openelb-speaker]
  go: true
  complete: false
  ports:
    - {name: gobgp, port: ":50051", set: --api-hosts}
    - {name: metrics, port: ":50053", set: --metrics-addr}
    - {name: memberlist, port: 7946, protocol: [TCP, UDP], set: --bind-port, host: --bind-addr, when: --enable-layer2}
- name: loxilb
  source: loxilb-io/loxilb options/options.go, pkg/loxinet/dpbroker.go
  images: [loxilb-io/loxilb]
  go: true
  complete: false
  ports:
    - {name: api, port: 11111, set: [--port, PORT], host: [--host, HOST], unless: [--api, -a]}
    - {name: sync, port: 22222, fixed: true, doubt: it runs with peers}
- name: kube-proxy
  source: kubernetes/kube-proxy config/v1alpha1/types.go
  images: [kube-proxy]
  commands: [kube-proxy]
  ignores: [--bind-address]
  go: true
  ports:
    - {name: health, port: "0.0.0.0:10256", set: ["file:healthzBindAddress", --healthz-bind-address]}
    - {name: metrics, port: "127.0.0.1:10249", set: ["file:metricsBindAddress", --metrics-bind-address]}
- name: konnectivity-agent
  source: kubernetes-sigs/apiserver-network-proxy cmd/agent/app/options/options.go
  images: [kas-network-proxy/proxy-agent, apiserver-network-proxy-agent]
  signs: --proxy-server-host --proxy-server-port
  ignores: [--proxy-server-port]
  go: true
  ports:
    - {name: health, port: 8093, set: --health-server-port, host: --health-server-host}
    - {name: admin, port: 8094, address: 127.0.0.1, set: --admin-server-port, host: --admin-bind-address}
- name: konnectivity-server
  source: kubernetes-sigs/apiserver-network-proxy cmd/server/app/options/options.go
  images: [kas-network-proxy/proxy-server]
  signs: --agent-port --uds-name
  go: true
  ports:
    - {name: server, port: 8090, set: --server-port, host: --server-bind-address, unless: --uds-name}
    - {name: agent, port: 8091, set: --agent-port, host: --agent-bind-address}
    - {name: health, port: 8092, set: --health-port, host: --health-bind-address}
    - {name: admin, port: 8095, address: 127.0.0.1, set: --admin-port, host: --admin-bind-address}
- name: kube-rbac-proxy
  source: brancz/kube-rbac-proxy cmd/kube-rbac-proxy/app/options/options.go
  images: [kube-rbac-proxy]
  commands: [kube-rbac-proxy]
  signs: --secure-listen-address --upstream
  go: true
  ports:
    - {name: https, port: ":0", set: --secure-listen-address}
    - {name: http, port: ":0", set: --insecure-listen-address}
    - {name: proxy-endpoints, set: --proxy-endpoints-port}
- name: ingress-nginx
  source: kubernetes/ingress-nginx pkg/flags/flags.go, rootfs/Dockerfile
  images: [ingress-nginx/controller, ingress-nginx/controller-chroot, nginx-ingress-controller]
  commands: [nginx-ingress-controller]
  go: true
  low_ports: true
  user: 101
  ports:
    - {name: http, port: 80, set: --http-port}
    - {name: https, port: 443, set: --https-port}
    - {name: health, port: 10254, set: --healthz-port, host: --healthz-host}
    - {name: default-server, port: 8181, set: --default-server-port}
    - {name: pprof, port: 10245, address: 127.0.0.1, set: --profiler-port, host: --profiler-address, unless: --profiling=false}
    - {name: status, port: 10246, address: 127.0.0.1, set: --status-port}
    - {name: stream, port: 10247, address: 127.0.0.1, set: --stream-port}
    - {name: passthrough, port: 442, set: --ssl-passthrough-proxy-port, when: --enable-ssl-passthrough}
    - {name: webhook, port: ":0", set: --validating-webhook}
- name: nginx-ingress
  source: nginx/kubernetes-ingress cmd/nginx-ingress/flags.go, build/Dockerfile
  images: [nginx/nginx-ingress, nginx-plus-ingress]
  signs: --nginx-configmaps
  low_ports: true
  user: 101
  ports:
    - {name: http, port: 80, set: --default-http-listener-port}
    - {name: https, port: 443, set: --default-https-listener-port}
    - {name: status, port: 8080, set: --nginx-status-port, unless: --nginx-status=false}
    - {name: readiness, port: 8081, set: --ready-status-port, unless: --ready-status=false}
    - {name: metrics, port: 9113, set: --prometheus-metrics-listen-port, when: --enable-prometheus-metrics}
    - {name: insight, port: 9114, set: --service-insight-listen-port, when: --enable-service-insight}
    - {name: passthrough, set: --tls-passthrough-port, when: "--enable-tls-passthrough !--tls-passthrough-port=443"}
# With a configuration of its own, nginx is left unknown, so that its files are read and the gap is named.
- name: nginx
  source: nginx/docker-nginx mainline/debian/Dockerfile
  images: [nginx]
  entrypoints: [nginx]
  only_if: "!mount:/etc/nginx* !mount:/opt/bitnami/* !mount:/docker-entrypoint* !-c !word:sh|bash|sleep"
  complete: false
  ports:
    - {name: http, port: 80, doubt: its image has nginx's own default.conf}
- name: nginx-unprivileged
  source: nginx/docker-nginx-unprivileged mainline/debian/Dockerfile
  images: [nginx-unprivileged]
  entrypoints: [nginx]
  only_if: "!mount:/etc/nginx* !mount:/docker-entrypoint* !-c !word:sh|bash|sleep"
  complete: false
  user: 101
  ports:
    - {name: http, port: 8080}
- name: bitnami-nginx
  source: nginx-env.sh of Bitnami's image
  images: [bitnami/nginx, bitnamilegacy/nginx]
  entrypoints: [nginx]
  only_if: "!mount:/opt/bitnami/* !-c !word:sh|bash|sleep"
  complete: false
  ports:
    - {name: http, port: 8080, set: NGINX_HTTP_PORT_NUMBER}
- name: haproxytech-ingress
  source: haproxytech/kubernetes-ingress pkg/utils/flags.go, pkg/controller/builder.go, pkg/handler/quic.go, build/Dockerfile
  images: [haproxytech/kubernetes-ingress]
  signs: --http-bind-port --configmap
  ignores: [--quic-announce-port]
  low_ports: true
  ports:
    - {name: http, port: 80, set: --http-bind-port, host: --ipv4-bind-address, unless: --disable-http, before: "1.11"}
    - {name: https, port: 443, set: --https-bind-port, host: --ipv4-bind-address, unless: --disable-https, before: "1.11"}
    - {name: http, port: 8080, set: --http-bind-port, host: --ipv4-bind-address, unless: --disable-http, since: "1.11"}
    - {name: https, port: 8443, set: --https-bind-port, host: --ipv4-bind-address, unless: --disable-https, since: "1.11"}
    - name: quic
      port: 8443
      protocol: UDP
      set: [--quic-bind-port, --https-bind-port]
      host: --ipv4-bind-address
      when: --default-ssl-certificate
      unless: --disable-quic
      since: "1.11"
    - name: quic
      port: 8443
      protocol: UDP
      set: [--quic-bind-port, --https-bind-port]
      host: --ipv4-bind-address
      unless: [--disable-quic, --default-ssl-certificate]
      since: "1.11"
      doubt: ssl-certificate in its ConfigMap names a Secret
    - {name: stats, port: 1024, set: --stats-bind-port}
    - {name: health, port: 1042, set: --healthz-bind-port}
    - {name: admin, port: 6060, set: --controller-port, since: "1.8"}
    - {name: default-backend, port: 6061, set: --default-backend-port, unless: --default-backend-service, since: "1.8"}
    - {name: peer, port: 10000, address: 127.0.0.1, set: --localpeer-port}
- name: haproxy-ingress
  source: jcmoraisjr/haproxy-ingress pkg/converters/ingress/defaults.go, rootfs/Dockerfile
  images: [haproxy-ingress]
  low_ports: true
  complete: false
  ports:
    - {name: http, port: 80, doubt: http-port in its ConfigMap does not move it}
    - {name: https, port: 443, doubt: https-port in its ConfigMap does not move it}
    - {name: stats, port: 1936, doubt: stats-port in its ConfigMap does not move it}
    - {name: health, port: 10253, doubt: healthz-port in its ConfigMap does not move it}
    - {name: controller, port: ":10254", set: [--healthz-addr, --healthz-port]}
- name: traefik
  source: traefik/traefik pkg/config/static/static_config.go, Dockerfile
  images: [traefik]
  commands: [traefik]
  go: true
  complete: false
  low_ports: false
  user: 0
- name: contour
  source: projectcontour/contour cmd/contour/serve.go, cmd/contour/servecontext.go
  images: [contour]
  commands: [contour]
  only_if: "word:serve"
  ignores: [--envoy-service-http-port, --envoy-service-https-port, --stats-port]
  go: true
  ports:
    - {name: xds, port: 8001, address: 127.0.0.1, set: --xds-port, host: --xds-address}
    - {name: metrics, port: 8000, set: --http-port, host: --http-address}
    - {name: debug, port: 6060, address: 127.0.0.1, set: --debug-http-port, host: --debug-http-address}
- name: contour-shutdown-manager
  source: projectcontour/contour cmd/contour/shutdownmanager.go
  images: [contour]
  commands: [contour]
  only_if: "word:shutdown-manager"
  go: true
  ports:
    - {name: shutdown, port: 8090, set: --serve-port}
- name: kong
  source: Kong/kong kong/templates/kong_defaults.lua
  images: [kong, kong-gateway]
  signs: KONG_PROXY_LISTEN
  ignores: [KONG_PORT_MAPS]
  ports:
    - {name: proxy, port: "0.0.0.0:8000", set: KONG_PROXY_LISTEN}
    - {name: proxy-tls, port: "0.0.0.0:8443", unless: KONG_PROXY_LISTEN=*}
    - {name: admin, port: "127.0.0.1:8001", set: KONG_ADMIN_LISTEN}
    - {name: admin-tls, port: "127.0.0.1:8444", unless: KONG_ADMIN_LISTEN=*}
    - {name: status, port: ":0", set: KONG_STATUS_LISTEN, before: "3.6"}
    - {name: status, port: "127.0.0.1:8007", set: KONG_STATUS_LISTEN, since: "3.6"}
    - {name: stream, port: ":0", set: KONG_STREAM_LISTEN}
    - {name: cluster, port: "0.0.0.0:8005", set: KONG_CLUSTER_LISTEN, when: KONG_ROLE=control_plane}
    - {name: manager, port: "0.0.0.0:8002", set: KONG_ADMIN_GUI_LISTEN, since: "3.4", doubt: Kong Manager is on}
    - {name: manager-tls, port: "0.0.0.0:8445", unless: KONG_ADMIN_GUI_LISTEN=*, since: "3.4", doubt: Kong Manager is on}
- name: node-local-dns
  source: kubernetes/dns cmd/node-cache/main.go; coredns/coredns plugin/pkg/reuseport
  images: [k8s-dns-node-cache, dns-node-cache]
  commands: [node-cache]
  signs: -localip -conf
  ignores: [-health-port]
  go: true
  ports:
    - {name: dns, port: 53, protocol: [UDP, TCP], set: "file:dns.listen", host: -localip, shared: true}
    - {name: health, port: ":0", set: "file:health.listen"}
    - {name: metrics, port: ":0", set: "file:prometheus.listen"}
    - {name: setup-metrics, port: "0.0.0.0:9353", set: -metrics-listen-address}
- name: coredns
  source: coredns/coredns core/dnsserver, plugin/health, plugin/ready, Dockerfile
  images: [coredns]
  commands: [coredns]
  go: true
  low_ports: true
  ports:
    - {name: dns, port: 53, protocol: [UDP, TCP], set: [-dns.port, "file:dns.listen"]}
    - {name: health, port: ":0", set: "file:health.listen"}
    - {name: readiness, port: ":0", set: "file:ready.listen"}
    - {name: metrics, port: ":0", set: "file:prometheus.listen"}
    - {name: pprof, port: ":0", set: "file:pprof.listen"}
- name: dnsmasq
  source: dnsmasq(8) of Debian's dnsmasq-base
  images: [dnsmasq]
  commands: [dnsmasq]
  ports:
    - {name: dns, port: 53, protocol: [UDP, TCP], set: [--port, -p, "file:port"]}
    - {name: dhcp, port: 67, protocol: UDP, when: [--dhcp-range, "file:dhcp-range"]}
    - {name: tftp, port: 69, protocol: UDP, when: [--enable-tftp, "file:tftp-root"]}
- name: unbound
  source: unbound.conf(5) of Debian's unbound
  images: [unbound]
  commands: [unbound]
  complete: false
  ports:
    - {name: dns, port: 53, protocol: [UDP, TCP], address: 127.0.0.1, set: "file:port", host: "file:interface"}
- name: chronyd
  source: chrony.conf(5) of Debian's chrony
  commands: [chronyd]
  ports:
    - {name: command, port: 323, protocol: UDP, address: 127.0.0.1, set: "file:cmdport"}
    - {name: ntp, port: 123, protocol: UDP, set: "file:port", when: "file:allow"}
- name: boots
  source: tinkerbell/smee cmd/boots/main.go and conf/config.go at v0.8.0
  images: [tinkerbell/boots]
  go: true
  ports:
    - {name: dhcp, port: "0.0.0.0:67", protocol: UDP, set: [-dhcp-addr, BOOTP_BIND]}
    - {name: tftp, port: "0.0.0.0:69", protocol: UDP, set: -ipxe-tftp-addr, unless: -ipxe-enable-tftp=false}
    - {name: http, port: ":80", address: node, set: [-http-addr, HTTP_BIND]}
    - {name: syslog, port: ":514", address: node, protocol: UDP, set: [-syslog-addr, SYSLOG_BIND], fixed: true}
- name: smee
  source: tinkerbell/smee cmd/smee/flag.go
  images: [tinkerbell/smee]
  go: true
  ports:
    - {name: dhcp, port: "0.0.0.0:67", protocol: UDP, set: [-dhcp-addr, SMEE_DHCP_ADDR], unless: [-dhcp-enabled=false, SMEE_DHCP_ENABLED=false]}
    - {name: tftp, port: 69, protocol: UDP, address: node, set: [-tftp-port, SMEE_TFTP_PORT], unless: [-tftp-enabled=false, SMEE_TFTP_ENABLED=false]}
    - {name: http, port: 8080, address: node, set: [-http-port, SMEE_HTTP_PORT], unless: -http-addr=*:*}
    - {name: syslog, port: 514, protocol: UDP, address: node, set: [-syslog-port, SMEE_SYSLOG_PORT], unless: -syslog-enabled=false, fixed: true}
- name: ironic-dnsmasq
  source: metal3-io/ironic-image scripts/rundnsmasq, ironic-config/dnsmasq.conf.j2
  commands: [rundnsmasq]
  ignores: [HTTP_PORT]
  ports:
    - {name: dhcp, port: 67, protocol: UDP, doubt: the provisioning network is IPv4}
    - {name: tftp, port: 69, protocol: UDP}
    - {name: dns, protocol: [UDP, TCP], set: DNS_PORT}
- name: ironic-httpd
  source: metal3-io/ironic-image scripts/runhttpd, scripts/ironic-common.sh
  commands: [runhttpd]
  complete: false
  ports:
    - {name: http, port: 80, set: HTTP_PORT}
    - {name: ironic, port: 6385, set: [IRONIC_LISTEN_PORT, IRONIC_ACCESS_PORT], when: IRONIC_REVERSE_PROXY_SETUP}
