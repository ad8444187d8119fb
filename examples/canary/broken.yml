# The cluster's default node selector narrows the canary to the workers, and it does not tolerate the infra taint.
all:
  vars:
    berth_snapshot: [nodes.yaml, cluster-before.yaml]
    berth_operators:
      - name: ingress-canary
        namespace: openshift-ingress-canary
        kind: DaemonSet
        image: registry.example.com/ingress-canary:1
        must_cover: [node-role.kubernetes.io/worker, node-role.kubernetes.io/infra]
