---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cloud, namespace: default}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: cloud}
  template:
    metadata:
      labels: {app: cloud, tier: operator}
    spec:
      hostNetwork: true
      nodeSelector: {kubernetes.io/hostname: n1}
      terminationGracePeriodSeconds: 1
      containers:
        - name: manager
          image: localhost/busybox:1
          command: [httpd, -f, -p, $(HEALTH_PORT)]
          env: [{name: HEALTH_PORT, value: "9440"}]
