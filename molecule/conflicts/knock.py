"""knock.py SOURCE NODE PORT...: prints, as JSON, the ports that answer an HTTP request from that source address."""

import json
import socket
import sys

from tests.lab.network import node_address


def answers(source, node, port):
    try:
        # The kernel completes a handshake, however busy the server is.
        connection = socket.create_connection((node_address(node), port), 3, (source, 0))
    except OSError:
        return False
    with connection:
        connection.settimeout(60)
        connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
        return connection.makefile("rb").readline().startswith(b"HTTP/")


source, node, *ports = sys.argv[1:]
print(json.dumps([int(port) for port in ports if answers(source, node, int(port))]))
