"""Each way to log in, with berth and with kubectl on the same kubeconfig."""

import base64
import json
import os
import pty
import sys
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster import client, lock
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Refusal

from tests.cluster.login_servers import CertificateChecker, Provider, Socks, Tunnel, id_token, serving
from tests.lab import HUB_ADDRESS, self_signed, wait_for
from tests.playbook import ROOT

EXEC = "client.authentication.k8s.io/v1"
REVIEW = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
REVIEWS = "/apis/authentication.k8s.io/v1/selfsubjectreviews"


class Login:
    """A kubeconfig that starts as the lab's."""

    def __init__(self, lab, folder):
        self.lab, self.folder, self.path = lab, folder, folder / "kubeconfig"
        self.config = json.loads(lab.kubeconfig.read_text())
        self.cluster, self.user = self.config["clusters"][0]["cluster"], self.config["users"][0]["user"]

    def save(self):
        self.path.write_text(f"# my clusters\n{yaml.safe_dump(self.config)}")
        self.path.chmod(0o600)

    def trust_loopback(self):
        """Gives the file of a certificate for 127.0.0.1 that the kubeconfig trusts."""
        certificate, key = self_signed("127.0.0.1")
        trusted = base64.b64decode(self.cluster["certificate-authority-data"]) + certificate.encode()
        self.cluster["certificate-authority-data"] = base64.b64encode(trusted).decode()
        (self.folder / "server.pem").write_text(certificate + key)
        return self.folder / "server.pem"

    def use_plugin(self, body, **keys):
        (self.folder / "plugin.py").write_text(f"import json, os, sys\n{body}")
        self.user.clear()
        arguments = [str(self.folder / "plugin.py")]
        self.user["exec"] = {
            "apiVersion": EXEC,
            "command": sys.executable,
            "args": arguments,
            "interactiveMode": "Never",
        }
        self.user["exec"] |= keys

    def kubectl(self, *arguments, **env):
        words = ["kubectl", "--kubeconfig", self.path, *(arguments or ("get", "--raw", "/version"))]
        return self.lab.run(words, env=env, check=False)

    def berth(self, announce=None, **env):
        return client.connect(str(self.path), None, env, announce)

    def works_in_berth(self, **env):
        try:
            return self.berth(**env).minor > 0
        except Refusal:
            return False

    def who(self):
        """Who the API server takes each of the two for."""
        theirs = json.loads(self.kubectl("auth", "whoami", "-o", "json").stdout)
        return [answer["status"]["userInfo"] for answer in (self.berth().request("POST", REVIEWS, REVIEW), theirs)]


@pytest.fixture
def login(control_plane, tmp_path):
    with control_plane.hub():
        yield Login(control_plane, tmp_path)


def answering(status):
    return f"print(json.dumps({{'apiVersion': {EXEC!r}, 'kind': 'ExecCredential', 'status': {status}}}))"


def test_impersonation(login):
    extra = {"example.com/team": ["a", "b"]}
    login.user |= {"as": "zoë", "as-uid": "7", "as-groups": ["ops", "on call"], "as-user-extra": extra}
    login.save()
    ours, theirs = login.who()
    assert (
        ours
        == theirs
        == {"username": "zoë", "uid": "7", "groups": ["ops", "on call", "system:authenticated"], "extra": extra}
    )


def test_variables_narrow_the_rights_and_a_token_among_them_does_not_widen_them(login):
    login.save()
    api = login.berth(K8S_AUTH_IMPERSONATE_USER="bo", K8S_AUTH_IMPERSONATE_GROUPS="x, y")
    assert api.request("POST", REVIEWS, REVIEW)["status"]["userInfo"]["groups"] == ["x", "y", "system:authenticated"]
    login.user["as"] = "bo"
    login.save()
    with pytest.raises(client.ApiError, match='User "bo" cannot list'):
        login.berth(K8S_AUTH_API_KEY=login.user["token"]).items("v1", "Node")


def test_the_token_file_beats_the_token(login):
    (login.folder / "token").write_text(login.user["token"] + "\n")
    login.user |= {"token": "stale", "tokenFile": "token"}
    login.save()
    assert [one["username"] for one in login.who()] == ["admin", "admin"]


def test_a_refreshed_oidc_token_is_saved_for_kubectl_and_the_other_way_round(login):
    with serving(Provider, login.trust_loopback()) as provider:
        config = {
            "idp-issuer-url": provider.url,
            "client-id": "c",
            "id-token": id_token(-5),
            "refresh-token": "refresh-0",
        }
        config["idp-certificate-authority-data"] = login.cluster["certificate-authority-data"]
        login.cluster["server"] = provider.url
        login.user.clear()
        login.user["auth-provider"] = {"name": "oidc", "config": config}
        login.save()
        assert login.works_in_berth()
        assert login.path.read_text().startswith("# my clusters\n")
        assert login.path.stat().st_mode & 0o777 == 0o600
        for works in (lambda: login.kubectl().returncode == 0, login.works_in_berth):
            before = len(provider.seen)
            assert works()
            assert len(provider.seen) > before
    assert sorted(path.name for path in login.folder.iterdir()) == ["kubeconfig", "server.pem"]


def test_a_plugin_gets_the_cluster_as_kubectl_gives_it_and_its_prompt_is_shown(login):
    authority = base64.b64decode(login.cluster.pop("certificate-authority-data"))
    (login.folder / "ca.crt").write_bytes(authority)
    extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "prod"}}]
    login.cluster |= {"certificate-authority": "ca.crt", "extensions": extensions}
    body = f"open({str(login.folder / 'info')!r}, 'a').write(os.environ['KUBERNETES_EXEC_INFO'].strip() + '\\n')\n"
    body += f"print('Enter ABCD on the login page', file=sys.stderr)\n{answering({'token': login.user['token']})}"
    login.use_plugin(body, provideClusterInfo=True)
    login.save()
    said = []
    login.berth(said.append)
    assert "Enter ABCD on the login page" in said
    assert "Enter ABCD on the login page" in login.kubectl().stderr
    ours, theirs = map(json.loads, (login.folder / "info").read_text().splitlines())
    assert ours == theirs


def test_a_plugin_asks_on_the_playbooks_terminal(login):
    body = "print('Password please', file=sys.stderr)\n" + answering("{'token': input()}")
    token = login.user["token"]
    login.use_plugin(body, interactiveMode="Always")
    login.save()
    ours, theirs = pty.openpty()
    os.write(ours, f"{token}\n".encode() * 4)
    script = f'exec ansible-playbook berth.openshift.audit -e berth_output_dir="$0" < {os.ttyname(theirs)}'
    env = {"KUBECONFIG": str(login.path), "ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections")}
    output = login.lab.run(["sh", "-c", script, login.folder / "out"], env=env, check=False).stdout
    os.close(ours)
    os.close(theirs)
    assert "Password please" in output
    assert "[cluster]" not in output
    assert token not in output


@pytest.mark.parametrize("says_when", [False, True], ids=["refused", "expired"])
def test_a_plugins_client_certificate_is_renewed(login, says_when):
    pairs = [self_signed(name) for name in ("first", "second")]
    counter = login.folder / "count"
    ends = (datetime.now(UTC) + timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M:%S.123456789Z")
    body = f"pair = {pairs!r}[os.path.exists({str(counter)!r})]\n"
    body += answering(
        f"{{'clientCertificateData': pair[0], 'clientKeyData': pair[1], 'expirationTimestamp': {ends!r}}}"
    )
    login.use_plugin(body)
    clients = "".join(certificate for certificate, _ in pairs)
    with serving(CertificateChecker, login.trust_loopback(), clients, expired=[]) as server:
        login.cluster["server"] = server.url
        login.save()
        assert login.kubectl().returncode == 0
        assert set(server.seen) == {"first"}
        server.seen.clear()
        api = login.berth()
        counter.touch()
        with pytest.MonkeyPatch.context() as patch:
            if says_when:
                patch.setattr(time, "time", lambda now=time.time: now() + 7200)
            else:
                server.expired.append("first")
            api.request("GET", "/version")
    assert server.seen == ["first", *([] if says_when else ["first"]), "second"]


def test_a_socks_proxy_resolves_the_name(login):
    with serving(Socks) as proxy:
        login.cluster |= {"server": "https://kubernetes.default.svc", "proxy-url": proxy.url.replace("http", "socks5")}
        login.save()
        assert (login.works_in_berth(), login.kubectl().returncode) == (True, 0)
    assert set(proxy.seen) == {"kubernetes.default.svc"}


@pytest.mark.parametrize("trusted", [True, False])
def test_an_https_proxy_is_checked_against_the_clusters_authority(login, trusted):
    authority = login.cluster["certificate-authority-data"]
    with serving(Tunnel, login.trust_loopback()) as proxy:
        login.cluster |= {"proxy-url": proxy.url} | ({} if trusted else {"certificate-authority-data": authority})
        login.save()
        assert (login.works_in_berth(), login.kubectl().returncode == 0) == (trusted, trusted)


@pytest.mark.parametrize(
    ("no_proxy", "proxied"),
    [
        (HUB_ADDRESS, False),
        (f"{HUB_ADDRESS}:443", False),
        (f"{HUB_ADDRESS}:6443", True),
        ("10.99.0.0/16", False),
        ("x", True),
    ],
)
def test_no_proxy(login, no_proxy, proxied):
    login.save()
    with serving(Tunnel) as proxy:
        env = {"HTTPS_PROXY": proxy.url, "NO_PROXY": no_proxy}
        assert (login.works_in_berth(**env), login.kubectl(**env).returncode) == (True, 0)
    assert len(proxy.seen) == 2 * proxied


@pytest.mark.parametrize("taken", [True, False], ids=["taken over", "still ours"])
def test_a_run_whose_renewal_hangs_writes_only_while_it_holds_the_lock(login, monkeypatch, taken):
    monkeypatch.setattr(lock, "_TRUSTED", 0.5)
    monkeypatch.setattr(lock, "_RENEWAL", 0.1)
    login.save()
    api, hanging, release = login.berth(), threading.Event(), threading.Event()
    send, this_thread = api._transport.send, threading.current_thread()

    def hang_in_the_background(*arguments):
        if threading.current_thread() is not this_thread:
            hanging.set()
            release.wait()
        return send(*arguments)

    monkeypatch.setattr(api._transport, "send", hang_in_the_background)
    write = ("POST", "/api/v1/namespaces/default/configmaps", {"metadata": {"generateName": "w-"}}, {"dryRun": "All"})
    try:
        with lock.ClusterLock(api, 30, print) as held:
            assert hanging.wait(10)
            if taken:
                patch = json.dumps({"spec": {"holderIdentity": "other"}})
                login.lab.kubectl("patch", "lease", "berth-lock", "-n", "kube-system", "-p", patch)
            wait_for(lambda: time.monotonic() - held._renewed[0] > 0.5, "the last renewal to grow old")
            if taken:
                with pytest.raises(Refusal, match="another run took the lock"):
                    api.request(*write)
            else:
                assert api.request(*write)["kind"] == "ConfigMap"
            release.set()
    finally:
        release.set()
        login.lab.kubectl("delete", "lease", "berth-lock", "-n", "kube-system", "--ignore-not-found")
