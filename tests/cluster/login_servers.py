"""An identity provider, proxies and a server that asks for client certificates, each in a thread."""

import base64
import json
import select
import socket
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler
from urllib.parse import parse_qs

from tests.lab import HUB_ADDRESS


def id_token(seconds, serial=0):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": int(time.time() + seconds), "n": serial}).encode())
    return f"e30.{claims.decode().rstrip('=')}.c2ln"


class Quiet(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Provider(Quiet):
    """Each refresh token works once. It stands for the API server too, and takes any token."""

    def do_GET(self):
        self.answer(200, {"token_endpoint": f"{self.server.url}/token", "gitVersion": "v1.34.0"})

    def do_POST(self):
        given = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["refresh_token"][0]
        serial = len(self.server.seen)
        if given != f"refresh-{serial}":
            self.answer(400, {"error": "invalid_grant"})
            return
        self.server.seen.append(given)
        # So short a life that the next run has to refresh again.
        self.answer(
            200, {"access_token": "a", "id_token": id_token(5, serial), "refresh_token": f"refresh-{serial + 1}"}
        )


class CertificateChecker(Quiet):
    """Refuses the client certificates whose names are in `expired`."""

    def do_GET(self):
        name = self.connection.getpeercert()["subject"][0][0][1]
        self.server.seen.append(name)
        self.answer(*((401, {}) if name in self.server.expired else (200, {"gitVersion": "v1.34.0"})))


class Tunnel(Quiet):
    def do_CONNECT(self):
        self.server.seen.append(self.path)
        self.send_response(200)
        self.end_headers()
        _join_to_api_server(self.connection)
        self.close_connection = True


class Socks(BaseRequestHandler):
    def handle(self):
        self.request.recv(257)
        self.request.sendall(b"\5\0")
        asked = self.request.recv(300)
        self.server.seen.append(asked[5:-2].decode() if asked[3] == 3 else "an address")
        self.request.sendall(b"\5\0\0\1" + bytes(6))
        _join_to_api_server(self.request)


def _join_to_api_server(client):
    with suppress(OSError), socket.create_connection((HUB_ADDRESS, 443)) as server:
        while True:
            source = select.select([client, server], [], [])[0][0]
            if not (data := source.recv(65536)):
                return
            (server if source is client else client).sendall(data)


@contextmanager
def serving(handler, pem=None, clients=None, **attributes):
    """On loopback. `pem` is a file with the server's certificate and key, and `clients` the certificates it takes."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if pem:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pem)
            if clients:
                context.verify_mode = ssl.CERT_REQUIRED
                context.load_verify_locations(cadata=clients)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        vars(server).update(attributes, seen=[], url=f"{'https' if pem else 'http'}://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
