"""Works out which routers admit which Routes."""
