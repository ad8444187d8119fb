"""Holds a TCP port on a node under a process name, and prints its process id once it does.

hold.py NAME listen ADDRESS PORT
hold.py NAME connect ADDRESS PORT    # as the source of a connection
"""

import os
import signal
import socket
import sys
from pathlib import Path

name, how, address, port = sys.argv[1:]
Path("/proc/self/comm").write_text(name)
if how == "listen":
    held = socket.create_server((address, int(port)))
else:
    peer = socket.create_server((address, 0))
    held = socket.create_connection(peer.getsockname(), source_address=(address, int(port)))
    # A reset on close leaves no TIME_WAIT behind.
    held.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, (1).to_bytes(4, sys.byteorder) + bytes(4))
if pid := os.fork():
    print(pid)
else:
    os.setsid()
    os.closerange(0, 3)
    signal.pause()
