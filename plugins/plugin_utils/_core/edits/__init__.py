"""Applies the user's edits to objects. An edit takes effect whole, or becomes a finding."""
