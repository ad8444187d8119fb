image: registry.example.com/exporter:1
metrics:
  port: 9400
tolerations: []
