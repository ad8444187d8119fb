"""Writes a plan as files and text."""
