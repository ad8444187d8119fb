---
- name: Verify the install
  hosts: localhost
  gather_facts: false
  vars:
    knock: "{{ ansible_playbook_python }} {{ playbook_dir | quote }}/knock.py"
    outside: 192.0.2.1
    trusted: 10.99.0.1
  tasks:
    - name: The second run has no error and no warning
      ansible.builtin.assert:
        that: findings | rejectattr('severity', 'eq', 'info') | list == []
        fail_msg: "Found: {{ findings | to_json }}"
      vars:
        findings: "{{ (lookup('file', berth_output_dir ~ '/plan.json') | from_json).findings }}"

    - name: Opened ports answer, stats only to a trusted source, and the server on 7101 to nobody
      ansible.builtin.command: "{{ knock }} {{ item.0.source }} {{ item.1 }} 80 1936 7100 7101 9090 49500"
      loop: "{{ expected | product(['n1', 'n2']) }}"
      vars:
        expected:
          - {source: "{{ outside }}", ports: [80, 7100, 9090, 49500]}
          - {source: "{{ trusted }}", ports: [80, 1936, 7100, 9090, 49500]}
      register: asked
      changed_when: false
      failed_when: asked.stdout | from_json != item.0.ports

    - name: The stolen port is reserved beside the owner's, and no loopback port is opened
      ansible.builtin.command: "{{ conflicts_lab }} node {{ item }} {{ conflicts_state }}"
      loop: [n1, n2]
      register: state
      changed_when: false
      failed_when: state.stdout is not match('(9090,)?40000,49500\n') or state.stdout is search('1044[34]')

    # The pre-flight comes between, so that no plan and no pod still points at n2.
    - name: Take n2 away, move the HTTP port, and put web servers on the old one
      ansible.builtin.command: "{{ item }}"
      loop:
        - kubectl label node n2 edge-
        - kubectl delete pods --all-namespaces --field-selector=spec.nodeName=n2
        - "{{ conflicts_ansible_playbook }} -e conflicts_http_port=8080 berth.openshift.preflight"
        - "{{ conflicts_ansible_playbook }} -e conflicts_http_port=8080 berth.openshift.install"
        - "{{ conflicts_lab }} node n1 busybox httpd -p 80 -h /run/tmp"
        - "{{ conflicts_lab }} node n2 busybox httpd -p 80 -h /run/tmp"
      changed_when: true

    - name: The old port is closed, and so is all on the node that was left
      ansible.builtin.command: "{{ knock }} {{ outside }} {{ item.node }} 80 7100 8080"
      loop: [{node: n1, ports: [7100, 8080]}, {node: n2, ports: []}]
      register: asked
      changed_when: false
      failed_when: asked.stdout | from_json != item.ports

- name: Uninstall
  ansible.builtin.import_playbook: berth.openshift.uninstall

- name: Verify the uninstall
  hosts: nodes
  gather_facts: false
  tasks:
    - name: Read how the node was
      ansible.builtin.slurp:
        src: /run/state-before
      register: before

    - name: It is so again
      ansible.builtin.command: "{{ conflicts_state }}"
      register: after
      changed_when: false
      failed_when: after.stdout != before.content | b64decode
