# Exporters, and log, trace and security agents. Every entry is model-labelled from its `source`.
- name: node-exporter
  source: prometheus/node_exporter node_exporter.go, Dockerfile
  images: [node-exporter, prometheus/node-exporter]
  commands: [node_exporter, prometheus-node-exporter]
  signs: --path.rootfs
  go: true
  low_ports: false
  ports:
    - {name: metrics, port: ":9100", set: --web.listen-address}
- name: windows-exporter
  source: prometheus-community/windows_exporter cmd/windows_exporter/main.go
  images: [windows-exporter]
  go: true
  ports:
    - {name: metrics, port: ":9182", set: [--web.listen-address, "file:web.listen-address"]}
- name: process-exporter
  source: ncabatoff/process-exporter cmd/process-exporter/main.go
  images: [process-exporter]
  commands: [process-exporter, prometheus-process-exporter]
  go: true
  ports:
    - {name: metrics, port: ":9256", set: --web.listen-address}
- name: systemd-exporter
  source: prometheus-community/systemd_exporter main.go
  images: [systemd-exporter]
  commands: [systemd_exporter]
  go: true
  ports:
    - {name: metrics, port: ":9558", set: --web.listen-address}
- name: smartctl-exporter
  source: prometheus-community/smartctl_exporter main.go
  images: [smartctl-exporter]
  commands: [smartctl_exporter]
  go: true
  ports:
    - {name: metrics, port: ":9633", set: --web.listen-address}
- name: blackbox-exporter
  source: --help of Debian's prometheus-blackbox-exporter
  images: [blackbox-exporter]
  commands: [blackbox_exporter, prometheus-blackbox-exporter]
  go: true
  ports:
    - {name: metrics, port: ":9115", set: --web.listen-address}
- name: ipmi-exporter
  source: --help of Debian's prometheus-ipmi-exporter
  images: [ipmi-exporter]
  commands: [ipmi_exporter, prometheus-ipmi-exporter]
  go: true
  ports:
    - {name: metrics, port: ":9290", set: --web.listen-address}
- name: smokeping-prober
  source: --help of Debian's prometheus-smokeping-prober
  images: [smokeping-prober]
  commands: [smokeping_prober, prometheus-smokeping-prober]
  go: true
  ports:
    - {name: metrics, port: ":9374", set: --web.listen-address}
- name: bird-exporter
  source: --help of Debian's prometheus-bird-exporter
  images: [bird_exporter]
  commands: [bird_exporter, prometheus-bird-exporter]
  go: true
  ports:
    - {name: metrics, port: ":9324", set: --web.listen-address}
- name: haproxy-exporter
  source: --help of Debian's prometheus-haproxy-exporter
  images: [haproxy-exporter]
  commands: [haproxy_exporter, prometheus-haproxy-exporter]
  go: true
  ports:
    - {name: metrics, port: ":9101", set: --web.listen-address}
- name: statsd-exporter
  source: prometheus/statsd_exporter main.go
  images: [statsd-exporter]
  commands: [statsd_exporter]
  go: true
  ports:
    - {name: metrics, port: ":9102", set: --web.listen-address}
    - {name: statsd-udp, port: ":9125", protocol: UDP, set: --statsd.listen-udp}
    - {name: statsd-tcp, port: ":9125", set: --statsd.listen-tcp}
- name: prometheus
  source: --help of Debian's prometheus
  images: [prometheus/prometheus, prom/prometheus]
  commands: [prometheus]
  go: true
  ports:
    - {name: http, port: "0.0.0.0:9090", set: --web.listen-address}
- name: dcgm-exporter
  source: NVIDIA/dcgm-exporter pkg/cmd/app.go
  images: [dcgm-exporter]
  commands: [dcgm-exporter]
  go: true
  ports:
    - {name: metrics, port: ":9400", set: [--address, -a, DCGM_EXPORTER_LISTEN]}
- name: kepler
  source: sustainable-computing-io/kepler config/config.go
  images: [sustainable_computing_io/kepler]
  go: true
  ports:
    - {name: metrics, port: ":28282", set: [--web.listen-address, "file:web.listenAddresses"], since: "0.10"}
- name: cadvisor
  source: google/cadvisor cmd/cadvisor.go
  images: [cadvisor]
  commands: [cadvisor]
  go: true
  ports:
    - {name: http, port: 8080, set: --port, host: --listen_ip}
- name: kube-state-metrics
  source: kubernetes/kube-state-metrics pkg/options/options.go
  images: [kube-state-metrics]
  go: true
  ports:
    - {name: http, port: 8080, set: --port, host: --host}
    - {name: telemetry, port: 8081, set: --telemetry-port, host: --telemetry-host}
- name: node-problem-detector
  source: kubernetes/node-problem-detector cmd/options/options.go
  images: [node-problem-detector]
  commands: [node-problem-detector]
  go: true
  ports:
    - {name: health, port: 20256, address: 127.0.0.1, set: --port, host: --address, unless: --enable-k8s-exporter=false}
    - {name: metrics, port: 20257, address: 127.0.0.1, set: --prometheus-port, host: --prometheus-address}
- name: nfd-worker
  source: kubernetes-sigs/node-feature-discovery cmd/nfd-worker/main.go
  commands: [nfd-worker]
  go: true
  complete: false
  ports:
    - {name: http, port: 8080, set: -port, since: "0.18"}
    - {name: metrics, port: 8081, set: -metrics, since: "0.14", before: "0.18"}
    - {name: health, port: 8082, set: -grpc-health, since: 0.16.5, before: "0.18"}
- name: netdata
  source: netdata/helmchart charts/netdata/values.yaml
  images: [netdata/netdata]
  complete: false
  ports:
    - {name: http, port: 19999, set: ["file:web.bind to", "file:web.default port", NETDATA_LISTENER_PORT], unless: "file:web.mode=none"}
- name: datadog-trace-agent
  source: DataDog/datadog-agent pkg/config/setup/apm.go; DataDog/helm-charts charts/datadog
  commands: [trace-agent, trace-loader]
  ignores: ["DD_*"]
  go: true
  ports:
    - {name: traces, port: 8126, set: DD_APM_RECEIVER_PORT, when: DD_APM_NON_LOCAL_TRAFFIC, unless: DD_APM_ENABLED=false}
    - {name: traces, port: 8126, address: 127.0.0.1, set: DD_APM_RECEIVER_PORT, unless: [DD_APM_NON_LOCAL_TRAFFIC, DD_APM_ENABLED=false]}
    - {name: trace-debug, port: 5012, address: 127.0.0.1, set: DD_APM_DEBUG_PORT, unless: DD_APM_ENABLED=false}
- name: datadog-process-agent
  source: docs.datadoghq.com/agent/configuration/network
  commands: [process-agent]
  ignores: ["DD_*"]
  go: true
  ports:
    - {name: process-expvar, port: 6062, address: 127.0.0.1, set: DD_PROCESS_CONFIG_EXPVAR_PORT}
    - {name: process-api, port: 6162, address: 127.0.0.1, set: DD_PROCESS_CONFIG_CMD_PORT}
- name: datadog-system-probe
  source: DataDog/helm-charts charts/datadog/templates
  commands: [system-probe]
  ignores: ["DD_*"]
  ports:
    - {name: probe-debug, address: 127.0.0.1, set: "file:system_probe_config.debug_port"}
- name: datadog-agent
  source: DataDog/datadog-agent pkg/config/setup/config.go; DataDog/helm-charts charts/datadog
  images: [datadog/agent, datadoghq/agent]
  entrypoints: [agent]
  signs: "DD_API_KEY DD_KUBERNETES_KUBELET_HOST word:run"
  ignores: ["DD_APM_*"]
  go: true
  complete: false
  ports:
    - {name: dogstatsd, port: 8125, protocol: UDP, set: DD_DOGSTATSD_PORT, when: DD_DOGSTATSD_NON_LOCAL_TRAFFIC, unless: DD_USE_DOGSTATSD=false}
    - name: dogstatsd
      port: 8125
      protocol: UDP
      address: 127.0.0.1
      set: DD_DOGSTATSD_PORT
      unless: [DD_DOGSTATSD_NON_LOCAL_TRAFFIC, DD_USE_DOGSTATSD=false]
    - {name: health, set: DD_HEALTH_PORT}
    - {name: expvar, port: 5000, address: 127.0.0.1, set: DD_EXPVAR_PORT}
    - {name: api, port: 5001, address: 127.0.0.1, set: DD_CMD_PORT}
    - {name: otlp-grpc, port: ":0", set: DD_OTLP_CONFIG_RECEIVER_PROTOCOLS_GRPC_ENDPOINT}
    - {name: otlp-http, port: ":0", set: DD_OTLP_CONFIG_RECEIVER_PROTOCOLS_HTTP_ENDPOINT}
- name: instana-agent
  source: instana/helm-charts instana-agent
  images: [instana/agent]
  complete: false
  ports:
    - {name: api, port: 42699, fixed: true}
- name: fluent-bit
  source: fluent/fluent-bit-docs administration/configuring-fluent-bit, pipeline/inputs
  images: [fluent-bit, aws-for-fluent-bit]
  commands: [fluent-bit]
  complete: false
  ports:
    - {name: http, port: 2020, set: "file:service.http_port", host: "file:service.http_listen", when: "file:service.http_server"}
    - {name: forward, port: 24224, when: "file:input*.name=forward !file:input*.port"}
- name: fluentd
  source: fluent/fluentd-docs-gitbook input/forward.md, input/monitor_agent.md
  images: [fluentd, fluentd-kubernetes-daemonset]
  complete: false
  ports:
    - {name: forward, port: 24224, doubt: it has a forward input on the default port, when: "!file:port"}
- name: vector
  source: vectordotdev/helm-charts charts/vector/templates/configmap.yaml
  images: [timberio/vector, vectordotdev/vector]
  complete: false
  ports:
    - {name: api, port: "127.0.0.1:8686", set: "file:api.address", when: "file:api.enabled"}
- name: promtail
  source: grafana/dskit server/server.go; grafana/helm-charts charts/promtail
  images: [promtail]
  go: true
  complete: false
  ports:
    - {name: metrics, port: 80, set: [-server.http-listen-port, "file:server.http_listen_port"], unless: "file:server.disable"}
    - {name: grpc, port: 9095, set: [-server.grpc-listen-port, "file:server.grpc_listen_port"], unless: "file:server.disable"}
- name: alloy
  source: grafana/alloy internal/alloycli/cmd_run.go
  images: [grafana/alloy]
  go: true
  complete: false
  ports:
    - {name: http, port: "127.0.0.1:12345", set: --server.http.listen-addr}
- name: beats
  source: elastic/helm-charts filebeat, metricbeat
  images: [filebeat, metricbeat, auditbeat, packetbeat, heartbeat]
  go: true
  complete: false
  ports:
    - {name: http, port: 5066, address: 127.0.0.1, set: "file:http.port", host: "file:http.host", when: ["file:http.enabled", "-E=http.enabled=true"]}
- name: otel-collector
  source: open-telemetry/opentelemetry-collector receiver/otlpreceiver/factory.go, service/telemetry; opentelemetry-helm-charts
  images: [opentelemetry-collector, opentelemetry-collector-contrib, opentelemetry-collector-k8s, splunk-otel-collector, aws-otel-collector]
  commands: [otelcol, otelcol-contrib, otelcol-k8s]
  ignores: ["file:receivers.*", "file:exporters.*", "file:service.telemetry.*"]
  go: true
  complete: false
  ports:
    - {name: otlp, port: ":0", set: "file:receivers.otlp*.grpc.endpoint"}
    - {name: otlp-http, port: ":0", set: "file:receivers.otlp*.http.endpoint"}
    - {name: jaeger-grpc, port: ":0", set: "file:receivers.jaeger*.grpc.endpoint"}
    - {name: jaeger-thrift, port: ":0", set: "file:receivers.jaeger*.thrift_http.endpoint"}
    - {name: jaeger-compact, port: ":0", protocol: UDP, set: "file:receivers.jaeger*.thrift_compact.endpoint"}
    - {name: jaeger-binary, port: ":0", protocol: UDP, set: "file:receivers.jaeger*.thrift_binary.endpoint"}
    - {name: zipkin, port: ":0", set: "file:receivers.zipkin*.endpoint"}
    - {name: fluent, port: ":0", set: "file:receivers.fluent*forward*.endpoint"}
    - {name: statsd, port: ":0", protocol: UDP, set: "file:receivers.statsd*.endpoint"}
    - {name: prometheus, port: ":0", set: "file:exporters.prometheus.endpoint"}
    - {name: health, port: ":0", set: "file:extensions.health_check*.endpoint"}
    - name: metrics
      port: 8888
      address: 127.0.0.1
      set: ["file:telemetry.metrics.readers.*.prometheus.port", "file:telemetry.metrics.address"]
      host: "file:telemetry.metrics.readers.*.prometheus.host"
      unless: ["file:telemetry.metrics.level=none", "file:telemetry.metrics.readers.periodic.* !file:telemetry.metrics.readers.pull.*"]
- name: jaeger-agent
  source: jaegertracing/jaeger ports/ports.go at v1.50.0
  images: [jaeger-agent]
  ignores: [--reporter.grpc.host-port]
  go: true
  ports:
    - {name: zipkin-compact, port: ":5775", protocol: UDP, set: --processor.zipkin-compact.server-host-port}
    - {name: jaeger-compact, port: ":6831", protocol: UDP, set: --processor.jaeger-compact.server-host-port}
    - {name: jaeger-binary, port: ":6832", protocol: UDP, set: --processor.jaeger-binary.server-host-port}
    - {name: sampling, port: ":5778", set: --http-server.host-port}
    - {name: admin, port: ":14271", set: --admin.http.host-port}
- name: xray-daemon
  source: aws/aws-xray-daemon cmd/tracing/daemon.go
  images: [aws-xray-daemon]
  go: true
  ports:
    - {name: segments, port: "127.0.0.1:2000", protocol: UDP, set: [--bind, -b, "file:Socket.UDPAddress"]}
    - {name: proxy, port: "127.0.0.1:2000", set: [--bind-tcp, -t, "file:Socket.TCPAddress"]}
- name: falco
  source: falcosecurity/falco falco.yaml
  images: [falcosecurity/falco, falco-no-driver, falco-distroless]
  commands: [falco]
  ports:
    - {name: health, port: 8765, set: "file:webserver.listen_port", host: "file:webserver.listen_address", unless: "file:webserver.enabled=false"}
- name: tetragon
  source: cilium/tetragon pkg/option/flags.go
  images: [cilium/tetragon]
  commands: [tetragon]
  go: true
  ports:
    - {name: grpc, port: "127.0.0.1:54321", set: [--server-address, "file:server-address"]}
    - {name: health, port: ":6789", set: [--health-server-address, "file:health-server-address"], since: 1.1.1}
    - {name: metrics, port: ":0", set: [--metrics-server, "file:metrics-server"]}
    - {name: gops, port: ":0", set: [--gops-address, "file:gops-address"]}
    - {name: pprof, port: ":0", set: [--pprof-address, --pprof-addr, "file:pprof-address"]}
- name: kubearmor
  source: kubearmor/KubeArmor KubeArmor/config/config.go
  images: [kubearmor/kubearmor]
  go: true
  complete: false
  ports:
    - {name: grpc, port: 32767, set: -gRPC}
- name: spire-agent
  source: spiffe/helm-charts-hardened charts/spire/charts/spire-agent
  images: [spire-agent]
  go: true
  ports:
    - {name: health, set: "file:health_checks.bind_port", host: "file:health_checks.bind_address"}
    - {name: metrics, set: "file:Prometheus.port", host: "file:Prometheus.host"}
- name: consul-agent
  source: hashicorp/consul-k8s charts/consul/templates/client-daemonset.yaml
  images: [consul]
  commands: [consul]
  only_if: "word:agent"
  go: true
  complete: false
  ports:
    - {name: serf, port: 8301, protocol: [TCP, UDP], set: [-serf-lan-port, "file:ports.serf_lan"]}
    - {name: http, port: 8500, address: 127.0.0.1, set: [-http-port, "file:ports.http"], host: -client, doubt: no -hcl turns it off}
    - {name: dns, port: 8600, protocol: [TCP, UDP], address: 127.0.0.1, set: [-dns-port, "file:ports.dns"], host: -client}
