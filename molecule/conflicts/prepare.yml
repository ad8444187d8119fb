---
- name: Start the firewalls
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run firewalld on n1 and iptables on n2, and label both
      ansible.builtin.command: "{{ conflicts_lab }} {{ item }}"
      loop: [firewall n1 firewalld, firewall n2 iptables, run kubectl label nodes --all edge=yes]
      changed_when: true

- name: Set up the nodes as their owner has them
  hosts: nodes
  gather_facts: false
  tasks:
    - name: Save the rules, reserve a port and start two web servers, of which the inventory allows one
      ansible.builtin.shell: |
        set -e
        mkdir -p /etc/iptables
        iptables-save -t filter >/etc/iptables/rules.v4
        sysctl -w net.ipv4.ip_local_reserved_ports={{ '40000' if inventory_hostname == 'n1' else '9090,40000' }}
        busybox httpd -p 7100 -h /run/tmp
        busybox httpd -p 7101 -h /run/tmp
      changed_when: true

    - name: Read the firewall and the reservations
      ansible.builtin.command: "{{ conflicts_state }}"
      register: state
      changed_when: false

    - name: Keep them for the end
      ansible.builtin.copy:
        content: "{{ state.stdout }}"
        dest: /run/state-before
        mode: "0600"

- name: Try to install on hosts that hold the ports
  ansible.builtin.import_playbook: refusal.yml
