# Control planes, cloud controllers, node helpers and webhooks. Every entry is model-labelled from its `source`.
- name: etcd
  source: etcd-io/etcd server/embed/config.go
  images: [etcd]
  commands: [etcd]
  only_if: "!word:grpc-proxy|gateway"
  go: true
  ports:
    - {name: client, port: "http://127.0.0.1:2379", set: [--listen-client-urls, ETCD_LISTEN_CLIENT_URLS, "file:listen-client-urls"]}
    - {name: peer, port: "http://127.0.0.1:2380", set: [--listen-peer-urls, ETCD_LISTEN_PEER_URLS, "file:listen-peer-urls"]}
- name: kube-apiserver
  source: --help of kube-apiserver 1.34
  images: [kube-apiserver]
  commands: [kube-apiserver]
  go: true
  ports:
    - {name: https, port: 6443, set: --secure-port, host: --bind-address}
- name: kube-controller-manager
  source: --help of kube-controller-manager 1.34
  images: [kube-controller-manager]
  commands: [kube-controller-manager]
  go: true
  ports:
    - {name: https, port: 10257, set: --secure-port, host: --bind-address}
- name: kube-scheduler
  source: --help of kube-scheduler 1.34
  images: [kube-scheduler]
  commands: [kube-scheduler]
  go: true
  ports:
    - {name: https, port: 10259, set: --secure-port, host: --bind-address}
- name: hcloud-cloud-controller-manager
  source: hetznercloud/hcloud-cloud-controller-manager internal/config/config.go
  images: [hcloud-cloud-controller-manager]
  commands: [hcloud-cloud-controller-manager]
  signs: --cloud-provider=hcloud
  go: true
  ports:
    - {name: https, port: 10258, set: --secure-port, host: --bind-address}
    - {name: metrics, port: ":8233", set: HCLOUD_METRICS_ADDRESS, unless: HCLOUD_METRICS_ENABLED=false}
- name: cloud-controller-manager
  source: kubernetes/cloud-provider ports.go, options/options.go
  images: [cloud-controller-manager, openstack-cloud-controller-manager, azure-cloud-controller-manager, aws-cloud-controller-manager,
           gcp-cloud-controller-manager, cloud-provider-vsphere, cpi/release/manager, digitalocean-cloud-controller-manager,
           linode-cloud-controller-manager, kube-vip-cloud-provider]
  commands: [cloud-controller-manager, openstack-cloud-controller-manager, azure-cloud-controller-manager, aws-cloud-controller-manager,
             gcp-cloud-controller-manager, vsphere-cloud-controller-manager]
  # The kubelet, the API server and the autoscaler have --cloud-provider too, and none of these beside it.
  signs:
    - --cloud-provider --use-service-account-credentials !--cloud-provider=external !--root-ca-file
    - --cloud-provider --allow-untagged-cloud
    - --cloud-provider --configure-cloud-routes=* !--root-ca-file
    - --cloud-provider --cloud-config !--cloud-provider=external !--root-ca-file !--etcd-servers !--nodes !--node-group-auto-discovery
    - --cloud-provider --leader-elect=* !--cloud-provider=external !--root-ca-file !--nodes !--node-group-auto-discovery !--expander
  go: true
  ports:
    - {name: https, port: 10258, set: --secure-port, host: --bind-address}
- name: azure-cloud-node-manager
  source: kubernetes-sigs/cloud-provider-azure cmd/cloud-node-manager/app/options/options.go
  images: [azure-cloud-node-manager]
  commands: [cloud-node-manager, azure-cloud-node-manager]
  go: true
  ports:
    - {name: https, set: --secure-port, host: --bind-address}
- name: eks-pod-identity-agent
  source: aws/eks-pod-identity-agent cmd/server.go
  images: [eks-pod-identity-agent]
  commands: [eks-pod-identity-agent]
  go: true
  ports:
    - {name: proxy, port: 80, address: 169.254.170.23, set: [--port, -p], fixed: true}
    - {name: health, port: 2703, address: 127.0.0.1, set: --probe-port}
    - {name: metrics, port: 2705, set: --metrics-port, host: --metrics-address}
- name: aws-node-termination-handler
  source: aws/aws-node-termination-handler pkg/config/config.go
  images: [aws-node-termination-handler]
  go: true
  ports:
    - {name: metrics, port: 9092, set: [--prometheus-server-port, PROMETHEUS_SERVER_PORT], when: [--enable-prometheus-server, ENABLE_PROMETHEUS_SERVER]}
    - {name: health, port: 8080, set: [--probes-server-port, PROBES_SERVER_PORT], when: [--enable-probes-server, ENABLE_PROBES_SERVER]}
- name: aws-iam-authenticator
  source: kubernetes-sigs/aws-iam-authenticator cmd/aws-iam-authenticator/server.go
  images: [aws-iam-authenticator]
  go: true
  ports:
    - {name: https, port: 21362, address: 127.0.0.1, set: [--port, "file:server.port"], host: --address}
    - {name: health, port: 21363}
- name: aad-pod-identity-nmi
  source: Azure/aad-pod-identity cmd/nmi/main.go
  images: [aad-pod-identity/nmi]
  ignores: [--metadata-port]
  go: true
  ports:
    - {name: nmi, port: 2579, address: 127.0.0.1, set: --nmi-port, host: --nmi-listen-address}
    - {name: health, port: 8080, set: --http-probe-port}
    - {name: metrics, port: 9090, set: --prometheus-port}
- name: kube2iam
  source: jtblin/kube2iam cmd/main.go, server/server.go
  images: [kube2iam]
  go: true
  ports:
    - {name: http, port: 8181, set: --app-port}
    - {name: http, set: --metrics-port}
- name: kiam-agent
  source: uswitch/kiam cmd/kiam/agent.go
  images: [uswitch/kiam]
  only_if: "word:agent"
  go: true
  ports:
    - {name: http, port: 3100, set: --port}
    - {name: metrics, port: ":0", set: --prometheus-listen-addr}
- name: kured
  source: kubereboot/kured cmd/kured/main.go
  images: [kured]
  commands: [kured]
  go: true
  ports:
    - {name: metrics, port: 8080, set: --metrics-port, host: --metrics-host}
- name: aws-load-balancer-controller
  source: kubernetes-sigs/aws-load-balancer-controller pkg/config/runtime_config.go
  images: [aws-load-balancer-controller]
  go: true
  ports:
    - {name: webhook, port: 9443, set: --webhook-bind-port}
    - {name: metrics, port: ":8080", set: --metrics-bind-addr}
    - {name: health, port: ":61779", set: --health-probe-bind-addr}
- name: karpenter
  source: aws/karpenter-provider-aws website/content/en/docs/reference/settings.md
  images: [karpenter/controller]
  go: true
  ports:
    - {name: metrics, port: 8080, set: [--metrics-port, METRICS_PORT], since: "1.0"}
    - {name: health, port: 8081, set: [--health-probe-port, HEALTH_PROBE_PORT]}
- name: metrics-server-0.5.0
  source: kubernetes-sigs/metrics-server Dockerfile at v0.5.0 and v0.5.1, the only releases with the file capability
  images: ["metrics-server:v0.5.0", "metrics-server:v0.5.1"]
  go: true
  low_ports: true
  user: 65534
  ports:
    - {name: https, port: 443, set: --secure-port, host: --bind-address}
- name: metrics-server
  source: kubernetes-sigs/metrics-server docs/command-line-flags.txt, Dockerfile
  images: [metrics-server, k8s-metrics-server]
  go: true
  low_ports: false
  user: 65534
  ports:
    - {name: https, port: 443, set: --secure-port, host: --bind-address}
- name: prometheus-adapter
  source: kubernetes-sigs/prometheus-adapter deploy/manifests
  images: [prometheus-adapter]
  go: true
  ports:
    - {name: https, set: --secure-port, host: --bind-address}
- name: prometheus-operator
  source: prometheus-operator/prometheus-operator cmd/operator/main.go
  images: [prometheus-operator]
  go: true
  ports:
    - {name: http, port: ":8080", set: --web.listen-address}
- name: cert-manager-webhook
  source: cert-manager/cert-manager internal/apis/config/webhook/v1alpha1/defaults.go
  images: [cert-manager-webhook]
  go: true
  ports:
    - {name: https, port: 6443, set: [--secure-port, "file:securePort"]}
    - {name: health, port: 6080, set: [--healthz-port, "file:healthzPort"]}
    - {name: metrics, port: "0.0.0.0:9402", set: [--metrics-listen-address, "file:metricsListenAddress"], since: "1.16"}
- name: cert-manager-controller
  source: cert-manager/cert-manager internal/apis/config/controller/v1alpha1/defaults.go
  images: [cert-manager-controller]
  go: true
  ports:
    - {name: metrics, port: "0.0.0.0:9402", set: [--metrics-listen-address, "file:metricsListenAddress"]}
    - {name: health, port: "0.0.0.0:9403", set: [--internal-healthz-listen-address, "file:healthzListenAddress"], since: "1.12"}
- name: kyverno
  source: kyverno/kyverno cmd/kyverno/main.go, cmd/internal/flag.go
  images: [kyverno/kyverno]
  ignores: [--servicePort]
  go: true
  ports:
    - {name: https, port: 9443, set: --webhookServerPort}
    - {name: metrics, port: 8000, set: --metricsPort, unless: [--disableMetrics, --otelConfig=grpc]}
    - {name: pprof, port: 6060, set: --profilePort, when: --profile}
- name: kyverno-controller
  source: kyverno/kyverno cmd/internal/flag.go
  images: [kyverno/background-controller, kyverno/reports-controller]
  go: true
  ports:
    - {name: metrics, port: 8000, set: --metricsPort, unless: [--disableMetrics, --otelConfig=grpc]}
- name: gatekeeper
  source: open-policy-agent/gatekeeper main.go, pkg/metrics/exporters/prometheus
  images: [openpolicyagent/gatekeeper]
  entrypoints: [manager]
  go: true
  ports:
    - {name: webhook, port: 443, set: --port, host: --host, when: ["--operation=webhook|mutation-webhook", "!--operation"]}
    - {name: health, port: ":9090", set: --health-addr}
    - {name: metrics, port: 8888, set: --prometheus-port}
- name: external-secrets
  source: external-secrets/external-secrets cmd/controller
  images: [external-secrets/external-secrets]
  go: true
  complete: false
  ports:
    - {name: metrics, port: ":8080", set: --metrics-addr}
    - {name: health, port: ":8081", set: --healthz-addr, when: "word:webhook|certcontroller"}
    - {name: webhook, port: 10250, set: --port, when: "word:webhook"}
- name: keda-operator
  source: kedacore/keda cmd/operator/main.go
  images: [kedacore/keda]
  go: true
  ports:
    - {name: metrics, port: ":8080", set: --metrics-bind-address}
    - {name: health, port: ":8081", set: --health-probe-bind-address}
    - {name: metricsservice, port: ":9666", set: --metrics-service-bind-address}
- name: keda-metrics-apiserver
  source: kedacore/keda cmd/adapter/main.go
  images: [keda-metrics-apiserver]
  ignores: [--metrics-service-address]
  go: true
  ports:
    - {name: metrics, port: 8080, set: --port}
    - {name: https, set: --secure-port}
- name: keda-webhooks
  source: kedacore/keda cmd/webhooks/main.go
  images: [keda-admission-webhooks]
  go: true
  ports:
    - {name: webhook, port: 9443, set: --port}
    - {name: metrics, port: ":8080", set: --metrics-bind-address}
    - {name: health, port: ":8081", set: --health-probe-bind-address}
- name: baremetal-operator
  source: metal3-io/baremetal-operator main.go
  images: [baremetal-operator]
  commands: [baremetal-operator]
  go: true
  ports:
    - {name: health, port: ":9440", set: --health-addr}
    # The webhook server needs its certificate, and the oldest versions had no webhook.
    - {name: webhook, port: 9443, set: --webhook-port, when: [--webhook-port, "mount:/tmp/k8s-webhook-server*"]}
    - {name: metrics, port: "127.0.0.1:8085", set: --metrics-addr, before: "0.9"}
    - {name: metrics, port: ":8443", set: --metrics-addr, since: "0.9"}
- name: cluster-version-operator
  source: openshift/cluster-version-operator pkg/start/start.go
  commands: [cluster-version-operator]
  signs: --release-image --enable-auto-update=*
  go: true
  ports:
    - {name: metrics, port: "0.0.0.0:9099", set: --listen}
- name: machine-approver
  source: openshift/cluster-machine-approver main.go, pkg/metrics/metrics.go
  images: [cluster-machine-approver]
  commands: [machine-approver]
  go: true
  ports:
    - {name: metrics, port: 9191, address: 127.0.0.1, set: METRICS_PORT}
- name: cloud-controller-manager-operator
  source: openshift/cluster-cloud-controller-manager-operator cmd/cluster-cloud-controller-manager-operator/main.go
  commands: [cluster-controller-manager-operator]
  go: true
  ports:
    - {name: metrics, port: ":8080", set: --metrics-bind-address}
    - {name: health, port: ":9440", set: --health-addr}
    # It registers no webhook, and controller-runtime starts the server only for one.
    - {name: webhook, set: --webhook-port, bound: false}
- name: config-sync-controllers
  source: openshift/cluster-cloud-controller-manager-operator cmd/config-sync-controllers/main.go
  commands: [config-sync-controllers]
  go: true
  ports:
    - {name: health, port: ":9440", set: --health-addr}
- name: cluster-network-operator
  source: openshift/cluster-network-operator manifests/0000_70_cluster-network-operator_03_deployment.yaml
  commands: [cluster-network-operator]
  go: true
  ports:
    - {name: metrics, port: ":0", set: --listen}
- name: machine-config-daemon
  source: openshift/machine-config-operator cmd/machine-config-daemon/start.go
  commands: [machine-config-daemon]
  go: true
  complete: false
  ports:
    - {name: metrics, port: "127.0.0.1:8797", set: --metrics-url}
- name: machine-config-server
  source: openshift/machine-config-operator cmd/machine-config-server/main.go
  commands: [machine-config-server]
  go: true
  ports:
    - {name: https, port: 22623, set: --secure-port, fixed: true}
    - {name: http, port: 22624, set: --insecure-port, fixed: true}
