apiVersion: v1
kind: Namespace
metadata:
  name: hostpath-provisioner
  labels: {pod-security.kubernetes.io/enforce: privileged}
  annotations: {openshift.io/node-selector: ""}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: hostpath-provisioner, namespace: hostpath-provisioner}
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: hostpath-provisioner}
allowPrivilegedContainer: false
allowHostDirVolumePlugin: true
allowHostIPC: false
allowHostNetwork: false
allowHostPID: false
allowHostPorts: false
readOnlyRootFilesystem: false
runAsUser: {type: RunAsAny}
seLinuxContext: {type: RunAsAny}
fsGroup: {type: RunAsAny}
supplementalGroups: {type: RunAsAny}
volumes: [hostPath, secret, projected]
users: ["system:serviceaccount:hostpath-provisioner:hostpath-provisioner"]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: hostpath-provisioner, namespace: hostpath-provisioner}
spec:
  selector:
    matchLabels: {app: hostpath-provisioner}
  template:
    metadata:
      labels: {app: hostpath-provisioner}
    spec:
      serviceAccountName: hostpath-provisioner
      containers:
        - name: provisioner
          image: registry.example.com/hostpath-provisioner:1
          securityContext: {privileged: true}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes:
        - {name: data, hostPath: {path: /var/hpvolumes}}
