"""Makes a plan from an inventory and what exists."""
