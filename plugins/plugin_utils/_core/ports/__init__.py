"""Which number a port gets: the registry, assignment and the lock."""
