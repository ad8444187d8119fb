"""Asks each shard of a plan, on each of the lab's nodes, who it is. It runs in the hub."""

import json
import socket
import ssl
import sys
from collections import Counter
from pathlib import Path

from tests.lab.network import node_address

REQUESTS = 20
# With and without a server name, TLS takes different loopback ports inside the router.
KINDS = {"http": ("http", None), "TLS with SNI": ("https", "app.example.com"), "TLS without SNI": ("https", None)}


def ask(address, port, tls=False, server_name=None):
    """The stand-in router answers with its shard's name."""
    with socket.create_connection((address, port), timeout=5) as plain:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        with context.wrap_socket(plain, server_hostname=server_name) if tls else plain as connection:
            connection.sendall(b"GET / HTTP/1.0\r\nHost: app.example.com\r\n\r\n")
            return connection.makefile("rb").read().decode().rpartition("\r\n\r\n")[2].strip()


def wrong_answers(plan):
    wrong = []
    for shard in plan["workloads"]:
        ports = {port["name"]: port["port"] for port in shard["ports"]}
        for node in shard["nodes"]:
            for kind, (port, name) in KINDS.items():
                answers = Counter(ask(node_address(node), ports[port], port == "https", name) for _ in range(REQUESTS))
                if answers != {shard["name"]: REQUESTS}:
                    wrong.append(f"{shard['name']} on {node}, {kind}: {dict(answers)}")
    return wrong


if __name__ == "__main__":
    sys.exit("\n".join(wrong_answers(json.loads(Path(sys.argv[1]).read_text()))) or 0)
