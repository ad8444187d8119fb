"""Retries and refusals, against a scripted server on loopback."""

import json
import socket
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import urllib3
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster import client, transport
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Refusal

from tests.certificates import write_certificate

TOKEN = "t0ken-value"
FIXED = {
    "/version": {"gitVersion": "v1.34.0"},
    "/healthz": {},
    "/api/v1": {"resources": [{"name": "pods", "kind": "Pod", "namespaced": True}]},
}
HANG_UP = (0, {})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers.get("Authorization")))
        status, body = (200, FIXED[self.path]) if self.path in FIXED else self.server.script.pop(0)
        if status:
            self.send_response(status)
            self.send_header("Retry-After", "3" if status == 429 else "")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.script, made.seen, made.url = [], [], f"http://127.0.0.1:{made.server_port}"
        threading.Thread(target=made.serve_forever, args=(0.01,), daemon=True).start()
        yield made
        made.shutdown()


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(transport.time, "sleep", taken.append)
    return taken


@pytest.fixture
def api(server, pauses):
    return client.connect(None, None, {"K8S_AUTH_HOST": server.url, "K8S_AUTH_API_KEY": TOKEN})


def page(name, token=""):
    return 200, {"items": [{"metadata": {"name": name}}], "metadata": {"continue": token}}


def names(api):
    return [pod["metadata"]["name"] for pod in api.items("v1", "Pod")]


def test_busy_server_is_asked_again(server, api, pauses):
    server.script = [(429, {}), (503, {}), HANG_UP, page("a")]
    assert names(api) == ["a"]
    assert pauses[0] == 3


def test_expired_list_starts_over(server, api):
    server.script = [page("old", "next"), (410, {}), page("a", "next"), page("b")]
    assert names(api) == ["a", "b"]


@pytest.mark.parametrize(("answer", "attempts"), [((500, {}), 7), ((410, {}), 3), ((403, {}), 1), ((401, {}), 1)])
def test_retries_are_bounded(server, api, answer, attempts):
    server.script = [answer] * 20
    with pytest.raises(client.ApiError) as caught:
        names(api)
    assert (caught.value.status, 20 - len(server.script)) == (answer[0], attempts)


def test_server_that_stays_away(server, api):
    server.script = [HANG_UP] * 200
    with pytest.raises(Refusal, match="stopped answering"):
        names(api)


def silent(api, monkeypatch, path, times):
    """Makes requests for this path time out. Gives the timeouts that are left."""
    pool, left = api._transport._pool, [urllib3.exceptions.ReadTimeoutError(None, path, "timed out")] * times
    urlopen = pool.urlopen

    def open_or_time_out(method, url, **options):
        if path in url and left:
            raise left.pop()
        return urlopen(method, url, **options)

    monkeypatch.setattr(pool, "urlopen", open_or_time_out)
    return left


def test_server_that_listens_before_it_answers(server, api, monkeypatch):
    server.script = [HANG_UP, page("a")]
    left = silent(api, monkeypatch, "/healthz", 5)
    assert (names(api), left) == (["a"], [])


def test_request_that_hangs_on_a_healthy_server(api, monkeypatch):
    left = silent(api, monkeypatch, "/pods", 10)
    with pytest.raises(Refusal, match="stopped answering"):
        names(api)
    assert len(left) == 7


def test_token_is_not_repeated(server, api):
    server.script = [(401, {"message": f"bad token {TOKEN}"})]
    with pytest.raises(Refusal, match=r"\(401\): bad token \*+$"):
        names(api)


def test_closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(Refusal, match="cannot be reached"):
            client.connect(None, None, {"K8S_AUTH_HOST": f"http://127.0.0.1:{unused.getsockname()[1]}"})


def test_missing_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "urllib3", None)
    with pytest.raises(Refusal) as caught:
        client.connect(None, None, {})
    assert "pip install 'urllib3>=1.26'" in caught.value.finding.fix


def test_credential_plugin(server, tmp_path):
    version = "client.authentication.k8s.io/v1"
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": TOKEN}})
    config = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": server.url}}],
        "users": [{"name": "u", "user": {"exec": {"apiVersion": version, "command": "echo", "args": [answer]}}}],
    }
    (tmp_path / "config").write_text(json.dumps(config))
    client.connect(str(tmp_path / "config"), None, {})
    assert server.seen == [("/version", f"Bearer {TOKEN}")]


@pytest.mark.parametrize("certified", ["127.0.0.1", "127.0.0.2", "localhost"])
def test_a_server_named_by_its_address_must_be_certified_for_it(tmp_path, certified):
    files, context = write_certificate(tmp_path, host=certified), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(**files)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.socket, made.seen = context.wrap_socket(made.socket, server_side=True, do_handshake_on_connect=False), []
        threading.Thread(target=made.serve_forever, args=(0.01,), daemon=True).start()
        given = {"K8S_AUTH_HOST": f"https://127.0.0.1:{made.server_port}", "K8S_AUTH_SSL_CA_CERT": files["certfile"]}
        try:
            if certified == "127.0.0.1":
                client.connect(None, None, given)
            else:
                with pytest.raises(Refusal, match=r"match|not valid for"):
                    client.connect(None, None, given)
        finally:
            made.shutdown()
    assert bool(made.seen) == (certified == "127.0.0.1")
