# A small made-up cluster, in the form that `berth snapshot` writes.
apiVersion: v1
kind: List
berth: {format: 1, platform: kubernetes}
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-1
      labels: {kubernetes.io/os: linux, kubernetes.io/hostname: worker-1, node-role.kubernetes.io/worker: ""}
    status: {nodeInfo: {kubeletVersion: v1.33.4}}
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-2
      labels: {kubernetes.io/os: linux, kubernetes.io/hostname: worker-2, node-role.kubernetes.io/worker: ""}
    status: {nodeInfo: {kubeletVersion: v1.33.4}}
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: node-metrics, namespace: monitoring}
    spec:
      selector: {matchLabels: {app: node-metrics}}
      template:
        metadata: {labels: {app: node-metrics}}
        spec: &metrics
          hostNetwork: true
          containers:
            - name: metrics
              image: registry.example.com/node-metrics:3
              args: [--listen-address=:9400]
              ports: [{name: metrics, containerPort: 9400}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: node-metrics-4hx2m
      namespace: monitoring
      uid: pod-1
      ownerReferences: [{kind: DaemonSet, name: node-metrics, controller: true}]
    spec:
      nodeName: worker-1
      <<: *metrics
    status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: node-metrics-q8vzn
      namespace: monitoring
      uid: pod-2
      ownerReferences: [{kind: DaemonSet, name: node-metrics, controller: true}]
    spec:
      nodeName: worker-2
      <<: *metrics
    status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: relay, namespace: edge}
    spec:
      replicas: 1
      selector: {matchLabels: {app: relay}}
      template:
        metadata: {labels: {app: relay}}
        spec: &relay
          containers:
            - name: relay
              image: registry.example.com/relay:2
              ports: [{name: relay, containerPort: 8080, hostPort: 9400}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: relay-0
      namespace: edge
      uid: pod-3
      ownerReferences: [{kind: StatefulSet, name: relay, controller: true}]
    spec:
      <<: *relay
    status:
      phase: Pending
      conditions:
        - type: PodScheduled
          status: "False"
          reason: Unschedulable
          message: "0/2 nodes are available: 2 node(s) didn't have free ports for the requested pod ports."
