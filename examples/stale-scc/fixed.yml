# An edit mends the SCC. A generated workload needs no such edit, since its SCC is derived from its pod.
nodes:
  hosts:
    worker[1:2].example.com:
  vars:
    berth_operators:
      - name: hostpath-provisioner
        manifests: [hostpath-provisioner.yaml]
        edits:
          - target: kind == 'SecurityContextConstraints'
            action: put
            key: allowPrivilegedContainer
            value: true
