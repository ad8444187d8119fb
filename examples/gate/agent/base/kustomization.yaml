resources: [daemonset.yaml]
