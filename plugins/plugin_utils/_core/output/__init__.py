"""A plan as files and text."""
