"""Renders inventory entries as drafts, and drafts with their ports as bundles of objects."""
