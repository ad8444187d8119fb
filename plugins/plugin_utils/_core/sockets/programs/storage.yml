# CSI drivers, their sidecars, and storage daemons. Every entry is model-labelled from its `source`.
- name: csi-livenessprobe
  source: kubernetes-csi/livenessprobe cmd/livenessprobe/main.go
  images: [livenessprobe, csi-livenessprobe]
  commands: [livenessprobe]
  signs: --probe-timeout --csi-address
  go: true
  ports:
    - {name: health, port: 9808, set: --health-port, unless: --http-endpoint}
    - {name: health, port: ":0", set: --http-endpoint}
    - {name: metrics, port: ":0", set: --metrics-address}
- name: csi-node-driver-registrar
  source: kubernetes-csi/node-driver-registrar cmd/csi-node-driver-registrar/main.go
  images: [csi-node-driver-registrar, node-driver-registrar]
  signs: --kubelet-registration-path
  go: true
  ports:
    - {name: health, set: --health-port}
    - {name: health, port: ":0", set: --http-endpoint}
- name: csi-controller-sidecar
  source: kubernetes-csi/csi-lib-utils standardflags/flags.go; kubernetes-csi/external-snapshotter cmd
  images: [csi-provisioner, csi-attacher, csi-resizer, csi-snapshotter, snapshot-controller, csi-external-health-monitor-controller,
           external-provisioner, external-attacher, external-resizer, csi-external-provisioner, csi-external-attacher,
           csi-external-resizer, csi-external-snapshotter]
  signs: --csi-address --leader-election
  go: true
  ports:
    - {name: http, port: ":0", set: --http-endpoint}
    - {name: metrics, port: ":0", set: --metrics-address}
- name: csi-addons-sidecar
  source: csi-addons/kubernetes-csi-addons sidecar/main.go
  images: [csiaddons/k8s-sidecar]
  signs: --csi-addons-address --controller-port
  go: true
  ports:
    - {name: grpc, set: --controller-port, host: --controller-ip}
- name: ceph-csi
  source: ceph/ceph-csi cmd/cephcsi.go, internal/util/httpserver.go
  images: [cephcsi]
  commands: [cephcsi]
  go: true
  ports:
    - {name: metrics, port: 8080, set: --metricsport, host: POD_IP, when: [--type=liveness, --enableprofiling, --enablegrpcmetrics]}
- name: nfs-csi
  source: kubernetes-csi/csi-driver-nfs cmd/nfsplugin/main.go
  images: [nfsplugin]
- name: smb-csi
  source: kubernetes-csi/csi-driver-smb cmd/smbplugin/main.go
  images: [smbplugin]
  go: true
  ports:
    - {name: metrics, port: ":0", set: --metrics-address}
- name: azure-csi
  source: kubernetes-sigs/azurefile-csi-driver pkg/azurefileplugin/main.go
  images: [azurefile-csi, azuredisk-csi, blob-csi]
  go: true
  ports:
    - {name: metrics, port: ":0", set: --metrics-address}
- name: aws-ebs-csi
  source: kubernetes-sigs/aws-ebs-csi-driver pkg/driver/options.go
  images: [aws-ebs-csi-driver]
  go: true
  ports:
    - {name: metrics, port: ":0", set: --http-endpoint}
- name: aws-efs-csi
  source: kubernetes-sigs/aws-efs-csi-driver cmd/main.go
  images: [aws-efs-csi-driver]
  ignores: ["PORT_RANGE_*"]
  complete: false
- name: gcp-pd-csi
  source: kubernetes-sigs/gcp-compute-persistent-disk-csi-driver cmd/gce-pd-csi-driver/main.go
  images: [gcp-compute-persistent-disk-csi-driver]
  go: true
  ports:
    - {name: metrics, port: ":0", set: --http-endpoint}
- name: openstack-csi
  source: kubernetes/cloud-provider-openstack cmd/cinder-csi-plugin, cmd/manila-csi-plugin
  images: [cinder-csi-plugin, manila-csi-plugin]
  commands: [cinder-csi-plugin, manila-csi-plugin]
  go: true
  ports:
    - {name: metrics, port: ":0", set: --http-endpoint}
- name: vsphere-csi
  source: kubernetes-sigs/vsphere-csi-driver pkg/csi/service/vanilla/controller.go
  images: [csi-vsphere/driver, csi/release/driver, vsphere-csi-driver]
  go: true
  ports:
    - {name: metrics, port: 2112, when: X_CSI_MODE=controller}
- name: vsphere-syncer
  source: kubernetes-sigs/vsphere-csi-driver cmd/syncer/main.go
  images: [csi-vsphere/syncer, csi/release/syncer]
  go: true
  ports:
    - {name: metrics, port: 2113}
- name: secrets-store-csi
  source: kubernetes-sigs/secrets-store-csi-driver cmd/secrets-store-csi-driver/main.go
  images: [csi-secrets-store/driver, secrets-store/driver, secrets-store-csi-driver]
  go: true
  ports:
    - {name: metrics, port: ":8095", set: --metrics-addr}
    - {name: pprof, port: 6065, set: --pprof-port, when: --enable-pprof}
- name: trident
  source: NetApp/trident main.go
  images: [netapp/trident]
  commands: [trident_orchestrator]
  go: true
  ports:
    - {name: rest, port: 8000, address: 127.0.0.1, set: --port, host: --address, unless: --rest=false}
    - {name: https, port: 8443, set: --https_port, host: --https_address, when: --https_rest}
    - {name: metrics, port: 8001, set: --metrics_port, host: --metrics_address, when: --metrics}
    - {name: https-metrics, port: 8444, set: --https_metrics_port, host: --https_metrics_address, when: --https_metrics}
- name: openebs-lvm
  source: openebs/lvm-localpv cmd/main.go
  images: [openebs/lvm-driver]
  go: true
  ports:
    - {name: metrics, port: ":0", set: --listen-address}
- name: ceph-mon
  source: rook/rook pkg/operator/ceph/cluster/mon/mon.go
  commands: [ceph-mon]
  ports:
    - {name: msgr2, port: 3300, fixed: true}
    - {name: msgr1, port: 6789, unless: --ms-bind-msgr1=false, fixed: true}
- name: ceph-mgr
  source: rook/rook pkg/operator/ceph/cluster/mgr
  commands: [ceph-mgr]
  complete: false
  ports:
    - {name: metrics, port: 9283, doubt: its prometheus module is on}
- name: ceph-exporter
  source: rook/rook pkg/operator/ceph/cluster/nodedaemon/exporter.go
  commands: [ceph-exporter]
  ports:
    - {name: metrics, port: 9926, set: --port}
- name: longhorn-manager
  source: longhorn/longhorn-manager app/daemon.go, types/types.go
  images: [longhorn-manager]
  commands: [longhorn-manager]
  only_if: "word:daemon"
  go: true
  complete: false
  ports:
    - {name: manager, port: 9500, address: node}
    - {name: conversion, port: 9501, since: "1.5", before: "1.10"}
    - {name: admission, port: 9502, since: "1.5"}
    - {name: recovery, port: 9503, since: "1.5"}
    - {name: debug, port: 6060, address: 127.0.0.1, since: "1.4"}
# --port is no setting here, as redis refuses the `--port=N` that berth would add. Where it is given, it is read by its name.
- name: redis
  source: redis/redis src/config.c, src/server.c
  images: [redis]
  commands: [redis-server]
  only_if: "!word:*.conf|--port?*|--bind?*|$*|redis-cli|redis-sentinel|sh|bash|sleep !--sentinel !--include !mount:/opt/bitnami/*"
  complete: false
  ports:
    - {name: redis, port: 6379, set: "file:port", host: --bind, unless: --port=*}
- name: bitnami-redis
  source: redis-env.sh of Bitnami's image
  images: [bitnami/redis, bitnamilegacy/redis]
  entrypoints: [redis-server]
  only_if: "!word:*.conf|redis-cli|sh|bash|sleep !--sentinel !mount:/opt/bitnami/*"
  complete: false
  ports:
    - {name: redis, port: 6379, set: REDIS_PORT_NUMBER, unless: --port=*}
- name: memcached
  source: memcached/memcached memcached.c
  images: [memcached]
  commands: [memcached]
  only_if: "!-l=*:* !--listen=*:* !word:-[plsU]?*|$*|sh|bash|sleep"
  complete: false
  ports:
    - {name: memcache, port: 11211, set: [--port, -p], host: [--listen, -l], unless: [-s, --unix-socket]}
    - {name: memcache-udp, protocol: UDP, set: [--udp-port, -U], host: [--listen, -l], unless: [-s, --unix-socket]}
- name: bitnami-memcached
  source: memcached-env.sh of Bitnami's image
  images: [bitnami/memcached, bitnamilegacy/memcached]
  entrypoints: [memcached]
  complete: false
  ports:
    - {name: memcache, port: 11211, set: MEMCACHED_PORT_NUMBER, host: MEMCACHED_LISTEN_ADDRESS}
