"""Decides which number a port gets, by the registry, assignment and the lock."""
