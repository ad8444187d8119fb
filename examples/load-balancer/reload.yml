---
- name: Load berth's configuration into HAProxy
  hosts: lb
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Copy the configuration
      ansible.builtin.copy:
        src: "{{ berth_output_dir | default('berth-out') | realpath }}/haproxy.cfg"
        dest: "{{ haproxy_config | default('/etc/haproxy/haproxy.cfg') }}"
        mode: "0644"
        validate: haproxy -c -f %s
      notify: Reload HAProxy
  handlers:
    - name: Reload HAProxy
      ansible.builtin.command: "{{ haproxy_reload | default('systemctl reload haproxy') }}"
      changed_when: true
