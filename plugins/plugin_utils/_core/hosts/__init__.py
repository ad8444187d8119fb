"""What the nodes' own sockets mean for a plan, and what a plan asks of the nodes."""
