"""The checks, on what runs already."""
