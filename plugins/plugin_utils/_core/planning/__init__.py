"""From an inventory and what exists to a plan."""
