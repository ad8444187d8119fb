"""Writes an inventory from the routers that run."""
