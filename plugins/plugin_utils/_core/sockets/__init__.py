"""Which sockets a pod opens on its node."""
