"""Which routers admit which Routes."""
