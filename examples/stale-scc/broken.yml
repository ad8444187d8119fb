# The DaemonSet became privileged, and the SCC that ships with it did not. It is accepted, and gets no pods.
nodes:
  hosts:
    worker[1:2].example.com:
  vars:
    berth_operators:
      - name: hostpath-provisioner
        manifests: [hostpath-provisioner.yaml]
