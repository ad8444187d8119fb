---
all:
  vars:
    berth_settle: 0
    berth_timeout: 300
    berth_trusted_sources: [10.99.0.1]
    berth_reserved_ports: [{port: 49500, owner: config-server}, {port: 9090, owner: exporter}]
    r_openshift_hosted_router_os_firewall_allow: [{service: extra, port: 7100/tcp}]
    openshift_hosted_router_selector: edge=yes
    openshift_hosted_routers:
      - name: main
        http_port: "{{ conflicts_http_port | default(80) }}"
    berth_operators: "{{ conflicts_servers + conflicts_more | default([]) }}"
    conflicts_servers:
      - name: config-server
        namespace: conflicts
        kind: DaemonSet
        image: localhost/busybox:1
        selector: edge=yes
        host_network: true
        command: [httpd, -f, -p, $(SERVE_PORT)]
        ports: {serve: 49500}
      - name: exporter
        namespace: conflicts
        kind: DaemonSet
        image: localhost/busybox:1
        selector: edge=yes
        host_network: true
        command: [httpd, -f, -p, $(SERVE_PORT)]
        ports: {serve: 9090}

    conflicts_ansible_playbook: >-
      ansible-playbook -i {{ lookup('env', 'BERTH_LAB') | quote }}/hosts.ini -i {{ playbook_dir | quote }}/inventory.yml
      -e berth_output_dir={{ berth_output_dir | quote }}
    conflicts_lab: "{{ ansible_playbook_python }} -m tests.lab"
    conflicts_state: >-
      sh -c 'cat /proc/sys/net/ipv4/ip_local_reserved_ports; ls /etc/sysctl.d /etc/berth; iptables -S;
      cat /etc/iptables/rules.v4; firewall-cmd --list-rich-rules; grep "<rule" /etc/firewalld/zones/*.xml; true'
