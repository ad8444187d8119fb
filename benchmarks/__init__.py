"""berth's speed, beside its baselines. docs/performance.md has the method."""
