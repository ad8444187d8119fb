"""Works out which sockets a pod opens on its node."""
