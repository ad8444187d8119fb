"""Edits: each takes effect whole, or becomes a finding."""
