"""The checks: one file for each, and one row for each in table.py."""
