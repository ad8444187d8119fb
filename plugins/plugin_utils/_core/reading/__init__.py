"""Reads files and loosely typed values, as people really write them."""
