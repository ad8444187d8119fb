import json

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.kubeconfig import find_target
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
