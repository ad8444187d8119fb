"""Inventory entries become drafts, and drafts with their ports become bundles of objects."""
