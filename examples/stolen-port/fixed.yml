# The server's ports are below the source-port range.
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
        ports: {https: 22623, http: 22624}
        args: ["--secure-port=$(HTTPS_PORT)", "--insecure-port=$(HTTP_PORT)"]
