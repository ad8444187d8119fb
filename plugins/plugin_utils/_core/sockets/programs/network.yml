# Network plugins, with their tunnels and routing daemons. Every entry is model-labelled from its `source`.
# The kernel holds a tunnel's socket, so a program's old and new pod share it.
- name: calico-node
  source: projectcalico/calico felix/config/config_params.go, node/filesystem/etc/rc.local
  images: [calico/node]
  entrypoints: [start_runit, calico-node.sh]
  signs: [FELIX_HEALTHENABLED, CALICO_NETWORKING_BACKEND CLUSTER_TYPE]
  go: true
  ports:
    - {name: health, port: 9099, address: 127.0.0.1, set: FELIX_HEALTHPORT, host: FELIX_HEALTHHOST, when: FELIX_HEALTHENABLED}
    - name: metrics
      port: 9091
      set: FELIX_PROMETHEUSMETRICSPORT
      host: FELIX_PROMETHEUSMETRICSHOST
      when: FELIX_PROMETHEUSMETRICSENABLED
    - {name: bgp, port: 179, unless: CALICO_NETWORKING_BACKEND=none|vxlan}
    - name: vxlan
      port: 4789
      protocol: UDP
      set: FELIX_VXLANPORT
      when: [CALICO_IPV4POOL_VXLAN=always|crosssubnet, CALICO_NETWORKING_BACKEND=vxlan]
      fixed: true
      shared: true
    - {name: wireguard, port: 51820, protocol: UDP, set: FELIX_WIREGUARDLISTENINGPORT, when: FELIX_WIREGUARDENABLED, fixed: true, shared: true}
    - {name: wireguard-v6, port: 51821, protocol: UDP, set: FELIX_WIREGUARDLISTENINGPORTV6, when: FELIX_WIREGUARDENABLEDV6, fixed: true, shared: true}
- name: calico-typha
  source: projectcalico/calico typha/pkg/config/config_params.go
  images: [calico/typha]
  commands: [calico-typha]
  signs: [TYPHA_HEALTHENABLED, TYPHA_DATASTORETYPE]
  go: true
  ports:
    - {name: typha, port: 5473, set: TYPHA_SERVERPORT, host: TYPHA_SERVERHOST}
    - {name: health, port: 9098, address: 127.0.0.1, set: TYPHA_HEALTHPORT, host: TYPHA_HEALTHHOST, when: TYPHA_HEALTHENABLED}
    - {name: metrics, port: 9093, set: TYPHA_PROMETHEUSMETRICSPORT, host: TYPHA_PROMETHEUSMETRICSHOST, when: TYPHA_PROMETHEUSMETRICSENABLED}
- name: tigera-operator
  source: tigera/operator cmd/main.go
  images: [tigera/operator, calico/operator]
  entrypoints: [operator]
  go: true
  ports:
    - {name: metrics, port: 9484, set: METRICS_PORT, host: METRICS_HOST, when: [METRICS_HOST, METRICS_PORT], before: "1.43"}
    - {name: metrics, port: 9484, set: METRICS_PORT, host: METRICS_HOST, when: METRICS_ENABLED, since: "1.43"}
- name: cilium-agent
  source: cilium/cilium Documentation/operations/system_requirements.rst; cilium/charts
  commands: [cilium-agent]
  reads: cilium-config
  go: true
  ports:
    - {name: health, port: 9876, address: 127.0.0.1, set: [--agent-health-port, "file:agent-health-port"], before: 1.11.6}
    - {name: health, port: 9879, address: 127.0.0.1, set: [--agent-health-port, "file:agent-health-port"], since: 1.11.6}
    - name: cluster-health
      port: 4240
      address: node
      set: [--cluster-health-port, "file:cluster-health-port"]
      unless: "file:enable-health-checking=false"
      fixed: true
    - {name: gops, port: 9890, address: 127.0.0.1, set: [--gops-port, "file:gops-port"], unless: "file:enable-gops=false"}
    - {name: hubble, port: ":0", set: [--hubble-listen-address, "file:hubble-listen-address"], unless: "file:enable-hubble=false"}
    - {name: hubble-metrics, port: ":0", set: [--hubble-metrics-server, "file:hubble-metrics-server"]}
    - {name: metrics, port: ":0", set: [--prometheus-serve-addr, "file:prometheus-serve-addr"]}
    - name: vxlan
      port: 8472
      protocol: UDP
      set: "file:tunnel-port"
      unless: ["file:routing-mode=native", "file:tunnel=disabled|geneve", "file:tunnel-protocol=geneve"]
      fixed: true
      shared: true
    - name: geneve
      port: 6081
      protocol: UDP
      set: "file:tunnel-port"
      when: ["file:tunnel=geneve", "file:tunnel-protocol=geneve !file:routing-mode=native"]
      fixed: true
      shared: true
    - {name: wireguard, port: 51871, protocol: UDP, when: "file:enable-wireguard", fixed: true, shared: true}
    - {name: pprof, port: 6060, address: 127.0.0.1, set: "file:pprof-port", when: "file:pprof"}
- name: cilium-operator
  source: cilium/cilium Documentation/cmdref/cilium-operator-generic.md
  images: [cilium/operator, cilium/operator-generic, cilium/operator-aws, cilium/operator-azure]
  commands: [cilium-operator, cilium-operator-generic, cilium-operator-aws, cilium-operator-azure, cilium-operator-alibabacloud]
  go: true
  ports:
    - {name: health, port: "127.0.0.1:9234", set: [--operator-api-serve-addr, "file:operator-api-serve-addr"]}
    - {name: gops, port: 9891, address: 127.0.0.1, set: --gops-port, unless: "file:enable-gops=false"}
    - name: metrics
      port: ":9963"
      set: [--operator-prometheus-serve-addr, "file:operator-prometheus-serve-addr"]
      when: [--enable-metrics, "file:enable-metrics"]
- name: cilium-envoy
  source: cilium/cilium Documentation/operations/system_requirements.rst
  images: [cilium/cilium-envoy]
  commands: [cilium-envoy, cilium-envoy-starter]
  complete: false
- name: flannel
  source: flannel-io/flannel main.go, Documentation/backends.md
  images: [flannel-io/flannel, flannel/flannel, coreos/flannel, flannelcni/flannel]
  commands: [flanneld]
  signs: --kube-subnet-mgr
  go: true
  ports:
    - {name: health, set: [--healthz-port, FLANNELD_HEALTHZ_PORT], host: --healthz-ip}
    - {name: vxlan, port: 8472, protocol: UDP, set: "file:Backend.Port", when: ["file:Backend.Type=vxlan", "!file:Backend.Type"], fixed: true, shared: true}
    - {name: udp, port: 8285, protocol: UDP, set: "file:Backend.Port", when: "file:Backend.Type=udp", fixed: true}
    - {name: wireguard, port: 51820, protocol: UDP, set: "file:Backend.ListenPort", when: "file:Backend.Type=wireguard", fixed: true, shared: true}
- name: kube-router
  source: cloudnativelabs/kube-router docs/user-guide.md
  images: [kube-router]
  commands: [kube-router]
  go: true
  ports:
    - {name: health, port: 20244, set: --health-port, host: --health-addr}
    - {name: metrics, set: --metrics-port, host: --metrics-addr}
    - {name: bgp, port: 179, address: node, set: --bgp-port, unless: --run-router=false, fixed: true}
    - {name: gobgp, port: 50051, address: 127.0.0.1, set: --gobgp-admin-port, host: --gobgp-admin-address, unless: --run-router=false, since: "2.6"}
    - {name: gobgp, port: 50051, address: 127.0.0.1, unless: --run-router=false, before: "2.6"}
    - {name: gobgp, port: 50051, address: node, unless: --run-router=false, before: "2.6"}
    - {name: gobgp, port: 50051, address: node, set: --gobgp-admin-port, unless: --run-router=false, since: "2.6", before: 2.9.0}
    - {name: fou, port: 5555, protocol: UDP, set: --overlay-encap-port, when: --overlay-encap=fou, fixed: true, shared: true}
- name: antrea-agent
  source: antrea-io/antrea docs/network-requirements.md, build/charts/antrea/conf
  commands: [antrea-agent]
  go: true
  ports:
    - {name: api, port: 10350, set: "file:apiPort"}
    - {name: memberlist, port: 10351, protocol: [TCP, UDP], set: "file:clusterPort", fixed: true}
    - name: geneve
      port: 6081
      protocol: UDP
      unless: ["file:tunnelType=vxlan|gre|stt", "file:trafficEncapMode=noencap|networkpolicyonly", "file:tunnelPort"]
      fixed: true
      shared: true
    - name: vxlan
      port: 4789
      protocol: UDP
      when: "file:tunnelType=vxlan"
      unless: ["file:trafficEncapMode=noencap|networkpolicyonly", "file:tunnelPort"]
      fixed: true
      shared: true
    - {name: tunnel, protocol: UDP, set: "file:tunnelPort", fixed: true, shared: true}
    - {name: wireguard, port: 51820, protocol: UDP, set: "file:wireGuard.port", when: "file:trafficEncryptionMode=wireguard", fixed: true, shared: true}
- name: antrea-ovs
  source: antrea-io/antrea build/images/scripts/start_ovs
  commands: [start_ovs]
- name: antrea-controller
  source: antrea-io/antrea docs/network-requirements.md
  commands: [antrea-controller]
  go: true
  ports:
    - {name: api, port: 10349, set: "file:apiPort"}
- name: weave-net
  source: weaveworks/weave prog/weave-kube/launch.sh, site/faq.md
  images: [weave-kube]
  go: true
  ports:
    - {name: control, port: 6783, protocol: [TCP, UDP], fixed: true}
    - {name: fastdp, port: 6784, protocol: UDP, unless: WEAVE_NO_FASTDP, fixed: true}
    - {name: status, port: "127.0.0.1:6784", set: WEAVE_HTTP_ADDR}
    - {name: metrics, port: "0.0.0.0:6782", set: WEAVE_METRICS_ADDR}
- name: weave-npc
  source: weaveworks/weave prog/weave-npc/main.go
  images: [weave-npc]
  go: true
  ports:
    - {name: metrics, port: ":6781", set: --metrics-addr}
- name: kube-ovn-cni
  source: kubeovn/kube-ovn pkg/daemon/config.go
  commands: [start-cniserver.sh, kube-ovn-daemon]
  go: true
  ports:
    - {name: metrics, port: 10665, address: node, set: --pprof-port, when: ENABLE_BIND_LOCAL_IP}
    - {name: metrics, port: 10665, set: --pprof-port, unless: ENABLE_BIND_LOCAL_IP}
- name: kube-ovn-controller
  source: kubeovn/kube-ovn pkg/controller/config.go
  images: [kube-ovn]
  commands: [kube-ovn-controller]
  only_if: "word:start-controller.sh|kube-ovn-controller"
  entrypoints: [start-controller.sh]
  go: true
  ports:
    - {name: metrics, port: 10660, address: node, set: --pprof-port, when: ENABLE_BIND_LOCAL_IP}
    - {name: metrics, port: 10660, set: --pprof-port, unless: ENABLE_BIND_LOCAL_IP}
- name: kube-ovn-monitor
  source: kubeovn/kube-ovn pkg/ovnmonitor/config.go
  commands: [start-ovn-monitor.sh, kube-ovn-monitor]
  go: true
  ports:
    - {name: metrics, port: 10661, address: node, set: --metrics-port, when: ENABLE_BIND_LOCAL_IP}
    - {name: metrics, port: 10661, set: --metrics-port, unless: ENABLE_BIND_LOCAL_IP}
- name: kube-ovn-speaker
  source: kubeovn/kube-ovn pkg/speaker/config.go
  commands: [kube-ovn-speaker]
  go: true
  ports:
    - {name: metrics, port: 10667, set: --pprof-port}
    - {name: grpc, port: 50051, address: 127.0.0.1, set: --grpc-port, host: --grpc-host}
- name: kube-ovn-central
  source: kubeovn/kube-ovn dist/images/start-db.sh
  images: [kube-ovn]
  only_if: "word:start-db.sh"
  ports:
    - {name: nb, port: 6641, address: node, set: NB_PORT, fixed: true}
    - {name: sb, port: 6642, address: node, set: SB_PORT, fixed: true}
    - {name: nb-raft, port: 6643, address: node, set: NB_CLUSTER_PORT, when: NODE_IPS, fixed: true}
    - {name: sb-raft, port: 6644, address: node, set: SB_CLUSTER_PORT, when: NODE_IPS, fixed: true}
- name: kube-ovn-ovs
  source: kubeovn/kube-ovn dist/images/start-ovs.sh
  images: [kube-ovn]
  only_if: "word:start-ovs.sh"
  ports:
    - {name: geneve, port: 6081, protocol: UDP, unless: TUNNEL_TYPE=vxlan|stt, fixed: true, shared: true}
    - {name: vxlan, port: 4789, protocol: UDP, when: TUNNEL_TYPE=vxlan, fixed: true, shared: true}
- name: ovnkube-node
  source: ovn-kubernetes/ovn-kubernetes go-controller/pkg/config/config.go
  commands: [ovnkube, ovnkube.sh, start-ovnkube-node]
  only_if: [--init-node, "word:ovn-node|ovnkube-controller-with-node|start-ovnkube-node"]
  go: true
  complete: false
  ports:
    - {name: geneve, port: 6081, protocol: UDP, set: [--encap-port, OVN_ENCAP_PORT, "file:default.encap-port"], fixed: true, shared: true}
- name: openshift-sdn
  source: openshift/cluster-network-operator pkg/network/openshift_sdn.go, before its removal
  commands: [openshift-sdn-node]
  go: true
  complete: false
  ports:
    - {name: vxlan, port: 4789, protocol: UDP, fixed: true, shared: true, doubt: the network operator's vxlanPort does not move it}
- name: aws-vpc-cni
  source: aws/amazon-vpc-cni-k8s cmd/aws-k8s-agent/main.go, pkg/ipamd/introspect.go, pkg/ipamd/rpc_handler.go
  images: [amazon-k8s-cni]
  go: true
  ports:
    - {name: metrics, port: 61678, unless: DISABLE_METRICS}
    - {name: introspection, port: "127.0.0.1:61679", set: INTROSPECTION_BIND_ADDRESS, unless: DISABLE_INTROSPECTION}
    - {name: grpc, port: 50051, address: 127.0.0.1, before: "1.23"}
- name: aws-network-policy-agent
  source: aws/aws-network-policy-agent pkg/config/runtime_config.go
  images: [aws-network-policy-agent]
  go: true
  ports:
    - {name: metrics, port: ":8162", set: --metrics-bind-addr}
    - {name: health, port: ":8163", set: --health-probe-bind-addr}
    - {name: agent-metrics, port: 61680, before: 1.2.3}
    - {name: grpc, port: 50052, address: 127.0.0.1, since: "1.1", before: 1.2.6}
- name: kube-network-policies
  source: kubernetes-sigs/kube-network-policies pkg/cmd/cmd.go
  images: [kube-network-policies]
  go: true
  ports:
    - {name: metrics, port: ":9080", set: --metrics-bind-address}
- name: kindnet
  source: kubernetes-sigs/kindnet cmd/kindnetd/main.go
  images: [networking/kindnet]
  go: true
  complete: false
  ports:
    - {name: metrics, port: ":19080", set: --metrics-bind-address}
- name: istio-cni
  source: istio/istio cni/pkg/cmd/root.go, cni/pkg/constants/constants.go, pkg/ctrlz/options.go
  images: [istio/install-cni, istio-release/install-cni, istio-testing/install-cni]
  signs: "--log_output_level word:install-cni"
  go: true
  complete: false
  ports:
    - {name: metrics, port: 15014, set: [--monitoring-port, MONITORING_PORT]}
    - {name: readiness, port: 8000}
    - {name: ctrlz, port: 9876, address: 127.0.0.1, set: --ctrlz_port, host: --ctrlz_address}
- name: multus
  source: k8snetworkplumbingwg/multus-cni pkg/server/types.go
  images: [multus-cni]
  commands: [multus-daemon, thin_entrypoint]
  go: true
  ports:
    - {name: metrics, set: "file:metricsPort"}
- name: whereabouts
  source: k8snetworkplumbingwg/whereabouts cmd
  images: [whereabouts]
- name: nmstate-handler
  source: nmstate/kubernetes-nmstate cmd/handler/main.go
  images: [kubernetes-nmstate-handler]
  only_if: "!RUN_METRICS_MANAGER !RUN_WEBHOOK_SERVER"
  go: true
  ports:
    - {name: pprof, port: 6060, set: PROFILER_PORT, when: ENABLE_PROFILER}
- name: kilo
  source: squat/kilo cmd/kg/main.go
  images: [squat/kilo]
  go: true
  ports:
    - {name: metrics, port: ":1107", set: --listen}
    - {name: wireguard, port: 51820, protocol: UDP, set: --port, fixed: true, shared: true}
- name: submariner-gateway
  source: submariner-io/submariner pkg/port/port.go, pkg/types/types.go
  images: [submariner-gateway]
  go: true
  complete: false
  ports:
    - {name: metrics, port: 32780, set: SUBMARINER_METRICSPORT}
    - {name: tunnel, port: 4500, protocol: UDP, set: CE_IPSEC_NATTPORT, fixed: true}
    - {name: nat-discovery, port: 4490, protocol: UDP, fixed: true}
- name: submariner-route-agent
  source: submariner-io/submariner pkg/port/port.go
  images: [submariner-route-agent]
  ports:
    - {name: vxlan, port: 4800, protocol: UDP, fixed: true, shared: true, doubt: the cluster's network plugin is not OVN-Kubernetes}
- name: frr
  source: FRRouting/frr lib/libfrr.h, bfdd/bfd.h, tools/frrcommon.sh.in
  images: [frrouting/frr, frr]
  entrypoints: [docker-start, watchfrr, frrinit.sh]
  ports:
    - {name: zebra-vty, port: 2601, address: 127.0.0.1, unless: "file:zebra_options=*-P?0*"}
    - {name: static-vty, port: 2616, address: 127.0.0.1, unless: "file:staticd_options=*-P?0*"}
    - {name: mgmt-vty, port: 2623, address: 127.0.0.1, since: "9.0", unless: "file:mgmtd_options=*-P?0*"}
    - {name: bgp-vty, port: 2605, address: 127.0.0.1, when: "file:bgpd"}
    - {name: bgp, port: 179, when: "file:bgpd", unless: "file:bgpd_options=*-p?[0-9]*|*--no_listen*", doubt: a BGP router is configured}
    - {name: bfd-vty, port: 2617, address: 127.0.0.1, when: "file:bfdd"}
    - {name: bfd, port: 3784, protocol: UDP, when: "file:bfdd", doubt: a BFD session is configured or FRR is older than 10.5}
    - {name: bfd-multihop, port: 4784, protocol: UDP, when: "file:bfdd", doubt: a BFD session is configured or FRR is older than 10.5}
    - {name: ospf-vty, port: 2604, address: 127.0.0.1, when: "file:ospfd"}
- name: bird
  source: bird(8) of Debian's bird2
  commands: [bird, bird6]
  ports:
    - {name: bgp, port: 179, doubt: it has a BGP protocol}
- name: gobgpd
  source: gobgpd --help, of Debian's gobgpd
  commands: [gobgpd]
  go: true
  ports:
    - {name: grpc, port: ":50051", set: --api-hosts}
    - {name: pprof, port: "127.0.0.1:6060", set: --pprof-host, unless: --pprof-disable}
    - {name: bgp, port: 179, set: "file:global.config.port", fixed: true, doubt: its configuration starts BGP}
- name: retina-agent
  source: microsoft/retina cmd/root.go, deploy/standard
  images: [retina-agent]
  go: true
  ports:
    - {name: retina, port: 10093, set: "file:apiServer.port"}
    - {name: metrics, port: ":18080", set: --metrics-bind-address}
    - {name: health, port: ":18081", set: --health-probe-bind-address}
