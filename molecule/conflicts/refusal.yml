---
- name: Take the ports
  hosts: nodes
  gather_facts: false
  vars:
    holders:
      n1: [httpd listen 0.0.0.0 80, dockerd listen 0.0.0.0 7946, recovery listen 0.0.0.0 9443]
      n2: [tomcat listen 0.0.0.0 8080, kube-apiserver connect 10.99.0.12 49500, kube-apiserver connect 10.99.0.12 10254]
    ranges: {n1: 1025 65000, n2: 1024 65535}
  tasks:
    - name: Start the holders
      ansible.builtin.command: /usr/bin/python3 {{ playbook_dir | quote }}/../../tests/lab/scripts/hold.py {{ item }}
      loop: "{{ holders[inventory_hostname] }}"
      register: held
      changed_when: true

    - name: Widen the source-port range
      ansible.builtin.command: sysctl -w net.ipv4.ip_local_port_range="{{ ranges[inventory_hostname] }}"
      changed_when: true

- name: Install
  hosts: localhost
  gather_facts: false
  vars:
    findings: "{{ (lookup('file', berth_output_dir ~ '/plan.json') | from_json).findings }}"
  tasks:
    - name: The install fails
      ansible.builtin.command: >-
        {{ conflicts_ansible_playbook }} -v -e @{{ playbook_dir | quote }}/vars/reported.yml berth.openshift.install
      register: install
      changed_when: false
      failed_when: install.rc != 2

    - name: Each fault is found on its own nodes, and the terminal names the cause
      ansible.builtin.assert:
        that:
          - found | map(attribute='nodes') | list == [item.nodes]
          - found[0].severity == item.severity | default('error')
          - found[0].message is search(item.says)
          - found[0].fix is search(item.fix | default('.'))
          - install.stdout is search(item.says)
        fail_msg: "{{ install.stdout }}"
        quiet: true
      vars:
        found: >-
          {{ findings | selectattr('check', 'eq', item.check | default('port-in-use'))
          | selectattr('workloads', 'contains', item.workload) | selectattr('port', 'eq', item.port) | list }}
      loop:
        - workload: conflicts/config-server
          port: 49500
          nodes: [n2]
          says: on n2 kube-apiserver \(pid \d+\) holds it as the source port of a connection from 10.99.0.12:49500 to
        - workload: conflicts/config-server
          check: port-ephemeral
          severity: warning
          port: 49500
          nodes: [n1, n2]
          says: 49500/TCP \(serve\), in the source-port range
        - workload: default/main
          port: 80
          nodes: [n1]
          says: on n1 httpd \(pid \d+\) listens on 0.0.0.0:80
        - workload: conflicts/speaker
          port: 7946
          nodes: [n1]
          says: on n1 dockerd \(pid \d+\) listens on 0.0.0.0:7946
        - workload: conflicts/controller
          port: 8080
          nodes: [n2]
          says: on n2 tomcat \(pid \d+\) listens on 0.0.0.0:8080
        - workload: conflicts/api-balancer
          port: 9443
          nodes: [n1]
          says: on n1 recovery \(pid \d+\) listens on 0.0.0.0:9443
        - workload: conflicts/nginx
          port: 80
          nodes: [n1]
          says: conflicts/nginx needs 80/TCP.* on n1 httpd
        - workload: conflicts/ingress-health
          port: 10254
          nodes: [n2]
          says: on n2 kube-apiserver \(pid \d+\) holds it as the source port of a connection from 10.99.0.12:10254 to
          fix: ip_local_reserved_ports=9090,10254,40000
        - workload: conflicts/ingress-health
          check: port-ephemeral
          severity: warning
          port: 10254
          nodes: [n1, n2]
          says: range 1025-65000 and 1024-65535 of n1 and n2
        - workload: conflicts/exporter # n2 has reserved its port
          check: port-ephemeral
          severity: warning
          port: 9090
          nodes: [n1]
          says: 9090/TCP \(serve\), in the source-port range 1025-65000 of n1

    - name: What the manifests hide is reported too
      ansible.builtin.assert:
        that: item.1 in findings | selectattr('check', 'eq', item.0) | map(attribute='workloads') | flatten
        fail_msg: "{{ install.stdout }}"
        quiet: true
      loop: [[port-undeclared, conflicts/controller], [port-mismatch, conflicts/nginx]]

    - name: The cluster has nothing of berth's
      ansible.builtin.command: >-
        kubectl get namespaces,crds,deployments,daemonsets,secrets,serviceaccounts,clusterroles
        --all-namespaces --selector=berth.openshift/managed --output=name
      register: objects
      changed_when: false
      failed_when: objects.rc != 0 or objects.stdout != ''

- name: Free the ports
  hosts: nodes
  gather_facts: false
  tasks:
    - name: The node is as it was
      ansible.builtin.command: "{{ conflicts_state }}"
      register: after
      changed_when: false
      failed_when: after.stdout != state.stdout

    - name: End the holders, and go back to the usual range
      ansible.builtin.shell: >-
        kill {{ held.results | map(attribute='stdout') | join(' ') }} &&
        sysctl -w net.ipv4.ip_local_port_range="32768 60999"
      changed_when: true
