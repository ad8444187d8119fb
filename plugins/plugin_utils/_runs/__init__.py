"""What each playbook does, as plain functions."""
