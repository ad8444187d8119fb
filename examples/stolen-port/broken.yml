# 49500 is in the source-port range, so any outgoing connection on the node can take it first.
masters:
  hosts:
    master[1:3].example.com:
  vars:
    openshift_release: "4.9"
    berth_manage_reservations: false
    berth_operators:
      - name: machine-config-server
        namespace: openshift-machine-config-operator
        kind: DaemonSet
        image: registry.example.com/machine-config-server:1
        selector: node-role.kubernetes.io/master
        host_network: true
        ports: {https: 49500}
        args: ["--secure-port=$(HTTPS_PORT)"]
