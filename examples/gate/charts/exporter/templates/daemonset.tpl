apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
  labels: {helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}}
spec:
  selector:
    matchLabels: {app.kubernetes.io/instance: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: {{ .Release.Name }}}
    spec:
      hostNetwork: true
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: exporter
          image: {{ .Values.image }}
          args:
            - --listen-address=:{{ .Values.metrics.port }}
          ports:
            - name: metrics
              containerPort: {{ .Values.metrics.port }}
