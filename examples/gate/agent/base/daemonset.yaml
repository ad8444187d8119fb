apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      hostNetwork: true
      containers:
        - name: agent
          image: registry.example.com/agent:1
          args:
            - --health-probe-bind-address=:9410
          ports:
            - name: health
              containerPort: 9410
