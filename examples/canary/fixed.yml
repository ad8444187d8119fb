# The namespace has an empty node selector, and the pod tolerates the infra taint: 6 pods on 9 nodes.
all:
  vars:
    berth_snapshot: [nodes.yaml, cluster-after.yaml]
    berth_operators:
      - name: ingress-canary
        namespace: openshift-ingress-canary
        kind: DaemonSet
        image: registry.example.com/ingress-canary:1
        selector: kubernetes.io/os=linux
        tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
        must_cover: [node-role.kubernetes.io/worker, node-role.kubernetes.io/infra]
