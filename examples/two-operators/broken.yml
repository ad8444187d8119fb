# Both operators open their framework's default health port, and neither declares it.
# The scheduler puts them on one master a third of the time, and then one crash-loops.
masters:
  hosts:
    master[1:3].example.com:
  vars:
    openshift_release: "4.9"
    berth_operators:
      - name: cloud-controller-manager-operator
        namespace: openshift-cloud-controller-manager-operator
        image: registry.example.com/cloud-controller-manager-operator:1
        selector: node-role.kubernetes.io/master
        host_network: true
        binds: [9440]
      - name: baremetal-operator
        manifests: [baremetal-operator.yaml]
        scc: hostnetwork
        binds: [9440]
