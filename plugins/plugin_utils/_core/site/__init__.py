"""What is known of the cluster that a plan is for: its nodes, its objects and the sockets of its hosts."""
