apiVersion: apps/v1
kind: Deployment
metadata:
  name: baremetal-operator
  namespace: openshift-machine-api
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: baremetal-operator}
  template:
    metadata:
      labels: {app: baremetal-operator}
    spec:
      hostNetwork: true
      nodeSelector: {node-role.kubernetes.io/master: "true"}
      containers:
        - name: manager
          image: registry.example.com/baremetal-operator:1
