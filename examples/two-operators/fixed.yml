# Each port is its own, declared in the pod spec, and registered.
masters:
  hosts:
    master[1:3].example.com:
  vars:
    openshift_release: "4.9"
    berth_operators:
      - name: cloud-controller-manager-operator
        namespace: openshift-cloud-controller-manager-operator
        image: registry.example.com/cloud-controller-manager-operator:1
        selector: node-role.kubernetes.io/master
        host_network: true
        ports: {metrics: 9258, health: {port: 9259, address: 127.0.0.1}}
        args: ["--metrics-bind-address=:$(METRICS_PORT)", "--health-addr=127.0.0.1:$(HEALTH_PORT)"]
      - name: cloud-controller-manager
        namespace: openshift-cloud-controller-manager
        image: registry.example.com/cloud-controller-manager:1
        selector: node-role.kubernetes.io/master
        host_network: true
        ports: {https: 10258}
        args: ["--secure-port=$(HTTPS_PORT)"]
      - name: cloud-node-manager
        namespace: openshift-cloud-controller-manager
        kind: DaemonSet
        image: registry.example.com/cloud-node-manager:1
        host_network: true
        ports: {https: 10263}
        args: ["--secure-port=$(HTTPS_PORT)"]
      - name: baremetal-operator
        manifests: [baremetal-operator.yaml]
        scc: hostnetwork
        edits:
          - action: append
            key: spec.template.spec.containers[0].args
            value: --health-addr=:9446
          - action: append
            key: spec.template.spec.containers[0].ports
            value: {name: health, containerPort: 9446}
