"""Pure rules for changing what already runs: ownership, drift, order, health."""
