apiVersion: config.openshift.io/v1
kind: Scheduler
metadata: {name: cluster}
spec: {defaultNodeSelector: node-role.kubernetes.io/worker=}
---
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-ingress-canary
  annotations: {openshift.io/node-selector: ""}
