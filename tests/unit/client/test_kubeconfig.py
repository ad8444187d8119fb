import json

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.kubeconfig import find_target
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.proxies import proxy_for
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Refusal


def write(folder, name):
    config = {
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "clusters": [{"name": name, "cluster": {"server": f"https://{name}.example", "certificate-authority": "ca"}}],
        "users": [{"name": name, "user": {"token": name}}],
    }
    (folder / name).write_text(json.dumps(config))
    return str(folder / name)


def test_precedence(tmp_path):
    one, two = write(tmp_path, "one"), write(tmp_path, "two")
    both = {"KUBECONFIG": f"{one}:{two}"}
    assert find_target(None, None, both).user == {"token": "one"}
    assert find_target(None, "two", both).user == {"token": "two"}
    assert find_target(two, None, both).user == {"token": "two"}
    assert find_target(None, None, both | {"K8S_AUTH_KUBECONFIG": two}).user == {"token": "two"}
    assert find_target(one, None, {"K8S_AUTH_API_KEY": "key"}).user == {"token": "key"}
    assert find_target(one, None, {}).cluster["certificate-authority"] == str(tmp_path / "ca")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "does not exist"),
        ("", "has no current context"),
        ("[1]", "is not a kubeconfig"),
        ("token: [hunter2", "is not valid YAML at line"),
        ("{current-context: a, contexts: 3}", "has no context 'a'"),
        ("{current-context: a, contexts: [{name: a, context: {cluster: b}}]}", "names the cluster 'b'"),
        ("{current-context: a, contexts: [{name: a}]}", "has no server"),
    ],
)
def test_unusable_file(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "config").write_text(text)
    with pytest.raises(Refusal, match=cause) as caught:
        find_target(str(tmp_path / "config"), None, {})
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("no_proxy", "url", "direct"),
    [
        ("example.com", "https://api.example.com:6443", True),
        ("example.com:6443", "https://api.example.com:6443", True),
        ("example.com:8443", "https://api.example.com:6443", False),
        ("example.com:443", "https://EXAMPLE.com", True),
        (".example.com", "https://example.com", False),
        ("*.example.com", "https://api.example.com", True),
        ("ample.com", "https://example.com", False),
        ("[2001:db8::1]:6443", "https://[2001:db8::1]:6443", True),
        ("[2001:db8::1]:1", "https://[2001:db8::1]:6443", False),
        ("2001:db8::/32", "https://[2001:db8::1]:6443", True),
        ("a, *", "https://192.0.2.1", True),
    ],
)
def test_no_proxy(no_proxy, url, direct):
    assert proxy_for(url, {}, {"HTTPS_PROXY": "proxy:3128", "NO_PROXY": no_proxy}) == (
        "" if direct else "http://proxy:3128"
    )
