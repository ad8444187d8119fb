"""Parses an inventory's variables, once, into what it asks for."""
