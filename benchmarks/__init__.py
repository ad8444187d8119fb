"""berth's speed, beside its baselines. docs/evidence.md has the method."""
