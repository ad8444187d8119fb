"""Ansible's connections to the nodes, for the modules that run there."""
