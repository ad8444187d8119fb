apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: master1
      labels: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ""}
    spec:
      taints: [{key: node-role.kubernetes.io/master, effect: NoSchedule}]
    status: &ready
      capacity: {pods: "110"}
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Node
    metadata:
      name: master2
      labels: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ""}
    spec:
      taints: [{key: node-role.kubernetes.io/master, effect: NoSchedule}]
    status: *ready
  - apiVersion: v1
    kind: Node
    metadata:
      name: master3
      labels: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ""}
    spec:
      taints: [{key: node-role.kubernetes.io/master, effect: NoSchedule}]
    status: *ready
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker1
      labels: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ""}
    status: *ready
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker2
      labels: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ""}
    status: *ready
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker3
      labels: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ""}
    status: *ready
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker4
      labels: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ""}
    status: *ready
  - apiVersion: v1
    kind: Node
    metadata:
      name: infra1
      labels: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ""}
    spec:
      taints: [{key: node-role.kubernetes.io/infra, effect: NoSchedule}]
    status: *ready
  - apiVersion: v1
    kind: Node
    metadata:
      name: infra2
      labels: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ""}
    spec:
      taints: [{key: node-role.kubernetes.io/infra, effect: NoSchedule}]
    status: *ready
