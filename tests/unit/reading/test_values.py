import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model import labels
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.release import parse_release, release_of_image
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.sockets import Socket
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading import values
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.fields import Fields


def selector_text(value):
    return labels.as_text(values.selector(value))


ROUTERS = [{"name": "a", "on": True}]
READ = [
    (values.flag, ["yes", "True", True, 1, " on ", "'true' # why"], True),
    (values.flag, ["false", "False", False, 0, "No"], False),
    (values.count, [2, "2", '"2"', 2.0, " 2 ; two"], 2),
    (values.port_or_auto, ["auto", "AUTO "], None),
    (values.port_range, ["9000-9010", "9000:9010", [9000, "9010"], "9000 - 9010"], (9000, 9010)),
    (values.socket, [9440, "9440/tcp", ":9440", "*:9440", "0.0.0.0:9440"], Socket(9440)),
    (
        values.socket,
        ["localhost:53/udp", "127.0.0.1:53/UDP", "[::ffff:127.0.0.1]:53/udp"],
        Socket(53, "UDP", "127.0.0.1"),
    ),
    (values.socket, ["[::1]:80", "[0:0::1]:80"], Socket(80, "TCP", "::1")),
    (values.domain, ["*.Apps.example.com.", "apps.example.com"], "apps.example.com"),
    (values.domain, ["bücher.example"], "xn--bcher-kva.example"),
    (
        values.items,
        [
            ROUTERS,
            ROUTERS[0],
            '[{"name": "a", "on": true}]',
            "[{u'name': u'a', 'on': True}]",
            "[{'name': 'a', 'on': true}] # note",
            """'[{"name": "a", "on": true}]'""",
            """'[{"name": "a", "on": true}]' # note""",
            "'[{'name': 'a', 'on': True}]'",
            '"[{\\"name\\": \\"a\\", \\"on\\": true}]"',
            "[{name: a, on: yes}]",
            "- name: a\n  on: true",
        ],
        ROUTERS,
    ),
    (values.items, ["[you're]"], ["you're"]),
    (values.items, ["[::1]:80"], ["[::1]:80"]),
    (values.items, ["'[::1]:80'"], ["'[::1]:80'"]),
    (values.items, ["[NaN]"], ["NaN"]),
    (values.items, ["[2222:22]"], ["2222:22"]),
    (values.items, ["", None, "[]"], []),
    (values.comma_items, ["a,b,", "['a', 'b']"], ["a", "b"]),
    (values.dictionary, [{80: 1}, "{80: 1}"], {"80": 1}),
    (
        selector_text,
        [
            "a=true,b=1",
            " a == true , b=1 # c",
            {"a": True, "b": 1},
            ["a=true", "b=1"],
            "{'a': 'true', 'b': 1}",
            {"matchLabels": "a=true,b=1"},
        ],
        "a=true,b=1",
    ),
    (selector_text, ["a in (x, y),!b,c,d!=e"], "a in (x,y),!b,c,d!=e"),
    (selector_text, [{"matchExpressions": [{"key": "a", "operator": "notin", "values": "x"}]}], "a!=x"),
    (values.label_map, ["a,b=c", {"a": None, "b": "c"}], {"a": "", "b": "c"}),
    (parse_release, ["v3.11.0", "3.11.0-rc1"], (3, 11, 0)),
    (release_of_image, ["host:5000/router:4.9", "router:v4.9@sha256:0"], (4, 9)),
    (release_of_image, ["host:5000/router", "router:latest"], None),
]
REFUSED = [
    (values.flag, "maybe", "neither true nor false"),
    (values.count, True, "not a whole number"),
    (values.count, -1, "not a whole number"),
    (values.port, 133342, "not a port"),
    (values.port, 0, "not a port"),
    (values.port, "٨٠", "not a port"),
    (values.port, {80: 80}, "it is a dictionary"),
    (values.port_range, "20-10", "not a range"),
    (values.socket, "80/icmp", "not a choice"),
    (values.socket, "node1:80", "not an IP address"),
    (values.socket, "[fe80::1%eth0]:80", "not an IP address"),
    (values.dns_label, "../x", "not a usable name"),
    (values.items, "[{'name': 'a',", "cut short"),
    (values.items, "[{'a': 1, 'a': 2}]", "the key 'a' is a duplicate"),
    (values.items, '[{"a": 1, "a": 2}]', "the key 'a' is a duplicate"),
    (values.items, "[1e999]", "a number that is too large"),
    (values.items, '["\\ud800"]', "not Unicode"),
    (values.items, "[{{ x }}]", "unquoted {{ ... }}"),
    (values.selector, "a=b c=d", "cannot be read from character 1"),
    (values.selector, {"a b": 1}, "'a b' is not a label name"),
    (values.selector, {"matchExpressions": [{"key": "a", "operator": "Is"}]}, "not a choice"),
    (values.selector, {"matchExpressions": [{"key": "a", "operator": "In"}]}, "needs values"),
    (values.label_map, "a!=b", "not a set of labels"),
]


@pytest.mark.parametrize(
    ("parser", "written", "meant"), [(p, form, meant) for p, forms, meant in READ for form in forms]
)
def test_every_form_means_the_same(parser, written, meant):
    assert parser(written) == meant


@pytest.mark.parametrize(("parser", "written", "cause"), REFUSED)
def test_refusal(parser, written, cause):
    with pytest.raises(values.Unusable) as refusal:
        parser(written)
    assert cause in refusal.value.cause


@pytest.mark.parametrize(
    ("text", "possible"),
    [("a=b,a=c", False), ("a,!a", False), ("a in (b,c),a!=b", True), ("a!=b,a", True), ("a=b,c=d", True)],
)
def test_a_selector_can_contradict_itself(text, possible):
    assert labels.satisfiable(labels.parse_selector(text)) == possible


def test_every_fault_of_a_dictionary_is_reported_with_its_place():
    findings = []
    fields = Fields({"ports": [80, "x"], "replicas": "", "selectr": "a", "note": 1}, "routers[1]", findings)
    assert fields.each("ports", values.port) == [80]
    assert fields.get("replicas", values.count, 7) == 7
    fields.require("name", values.dns_label, "", "side")
    fields.reject_unknown(["name", "ports", "replicas", "selector"])
    assert [(finding.severity, finding.message) for finding in findings] == [
        ("error", 'routers[1].ports[1]: "x" is not a port'),
        ("error", "routers[1].name: it is missing"),
        ("error", "routers[1].selectr: this key is unknown; the nearest is selector"),
        ("warning", "routers[1].note: this key is unknown and has no effect"),
    ]
