"""Inventory variables, parsed once into what is wanted."""
