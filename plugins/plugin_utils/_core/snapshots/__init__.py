"""Reads the objects of a cluster from files: kubectl output, and the archives of support tools."""
