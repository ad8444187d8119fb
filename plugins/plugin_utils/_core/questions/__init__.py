"""The answers to `berth who`, `berth why` and `berth free`."""
