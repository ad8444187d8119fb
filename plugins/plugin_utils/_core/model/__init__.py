"""The plain data that every other folder shares: workloads, sockets, nodes, findings and the plan."""
