"""The edge to Ansible: its variables and inventory in, its display and results out."""
