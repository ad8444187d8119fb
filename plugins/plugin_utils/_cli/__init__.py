"""The `berth` command: a shell around the runs, like the playbooks. It needs no Ansible."""
