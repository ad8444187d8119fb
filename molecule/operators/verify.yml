---
- name: Both operators run on one node
  hosts: localhost
  gather_facts: false
  vars:
    plan: "{{ lookup('file', berth_output_dir ~ '/plan.json') | from_json }}"
    ports: "{{ plan.workloads | map(attribute='ports') | flatten | map(attribute='port') | list }}"
  tasks:
    - name: Each answers on its port
      ansible.builtin.uri:
        url: http://{{ hostvars.n1.ansible_host }}:{{ item }}/healthz
      loop: "{{ ports }}"

    - name: Read their restarts
      ansible.builtin.command: kubectl get pods -l tier=operator -o jsonpath={..restartCount}
      register: restarts
      changed_when: false

    - name: The ports differ, and neither pod has restarted
      ansible.builtin.assert:
        that:
          - ports | unique | length == 2
          - restarts.stdout == '0 0'

- name: The canary gets 6 pods on 9 Node objects
  hosts: localhost
  gather_facts: false
  vars:
    example: "{{ playbook_dir }}/../../examples/canary"
    # The lab's own two nodes have no role.
    roles_only: {key: kubernetes.io/hostname, operator: NotIn, values: [n1, n2]}
    canary: "{{ (lookup('file', example ~ '/fixed.yml') | from_yaml).all.vars.berth_operators[0] }}"
  tasks:
    - name: Create the nodes
      ansible.builtin.command: kubectl apply -f {{ example | quote }}/nodes.yaml
      changed_when: true

    - name: Wait until they are no longer tainted as new
      ansible.builtin.command: kubectl get nodes -o jsonpath={..taints}
      register: taints
      until: "'not-ready' not in taints.stdout"
      retries: 30
      delay: 1
      changed_when: false

    - name: Install the canary
      berth.openshift.apply:
        operators: ["{{ canary | combine({'selector': {'matchExpressions': [roles_only]}}) }}"]
        inventory_id: canary
        output_dir: "{{ berth_output_dir }}/canary"
        wait: false
      register: installed

    - name: Its pods are on exactly the predicted nodes
      ansible.builtin.command: kubectl get pods -n openshift-ingress-canary -o jsonpath={..nodeName}
      register: landed
      until: landed.stdout.split() | sort == installed.workloads[0].nodes
      retries: 30
      delay: 1
      changed_when: false

    - name: Those are the workers and the infra nodes
      ansible.builtin.assert:
        that: installed.workloads[0].nodes == ['infra1', 'infra2', 'worker1', 'worker2', 'worker3', 'worker4']
