---
- name: Show the failure
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Apply both operators without berth
      ansible.builtin.command: kubectl apply -f cloud.yaml -f metal.yaml
      changed_when: true

    - name: One of them crash-loops
      ansible.builtin.command: kubectl get pods -l tier=operator -o jsonpath={..restartCount}
      register: restarts
      until: restarts.stdout.split() | map('int') | sum >= 2
      retries: 90
      delay: 1
      changed_when: false

    - name: Remove them again
      ansible.builtin.command: kubectl delete --cascade=foreground -f cloud.yaml -f metal.yaml
      changed_when: true

    - name: Install the same two through berth
      berth.openshift.apply:
      vars:
        operator_ports: {}
      register: refused
      failed_when: false

    - name: List what the cluster has
      ansible.builtin.command: kubectl get deployments -o name
      register: deployments
      changed_when: false

    - name: They were refused, and nothing was written
      ansible.builtin.assert:
        that:
          - refused.findings | selectattr('severity', 'eq', 'error') | map(attribute='port') | list == [9440]
          - refused.findings[0].check == 'port-conflict'
          - deployments.stdout == ''
