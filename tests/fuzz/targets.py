"""What must hold for any text that one of berth's parsers is given, and samples to start from.

A parser gives a result or its own refusal, never another exception. What it accepts reads the same when written out.
"""

import json
from contextlib import suppress

from ansible_collections.berth.openshift.plugins.module_utils import _port_ranges, _socket_table
from ansible_collections.berth.openshift.plugins.plugin_utils._core.edits.path import format_path, parse_path
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.shard_ports import read_ports
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model import labels
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading import values
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.fields import Fields
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.values import Unusable

from tests.unit.edits.support import ENV, MAIN, POD, PORTS, deployment, edit, port, run, var


def edit_key(text):
    try:
        path = parse_path(text)
    except Unusable:
        return
    with suppress(Unusable):  # quoting may take it past the limit on length
        assert parse_path(format_path(path)) == path
    for start in (deployment(), deployment() | {"kind": "Custom"}):
        for action, *value in (("put", 1), ("update", var("A", 2)), ("append", "x"), ("remove",)):
            _applies_or_is_reported(start, [edit(action, text, *value)])


def edit_target(text):
    _applies_or_is_reported(deployment(), [edit("put", "spec.replicas", 2, target=text)])


def edit_list(text):
    with suppress(Unusable):
        edits = values.items(text)
        for start in (deployment(), deployment() | {"kind": "Custom"}):
            _applies_or_is_reported(start, edits)


def _applies_or_is_reported(start, edits):
    result = run(start, *edits)
    assert len(result.outcomes) == len(edits) or result.findings
    if len(edits) == 1 and any(finding.severity == "error" for finding in result.findings):
        assert result.objects == [start]
    _is_plain(result.objects)


def _is_plain(value):
    assert json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode()) == value


def selector(text):
    with suppress(Unusable):
        values.label_map(text)
    try:
        found = values.selector(text)
    except Unusable:
        return
    assert labels.parse_selector(labels.as_text(found)) == found
    assert set(labels.from_object(labels.as_object(found))) == set(found)
    if labels.matches(found, {term.key: "".join(term.values[:1]) for term in found if term.admits(None) is False}):
        assert labels.satisfiable(found)


def port_forms(text):
    with suppress(Unusable):
        first, last = values.port_range(values.structure(text))
        assert 0 < first <= last < 65536
    with suppress(Unusable):
        found = values.socket(text)
        assert values.address(found.address) == found.address
        assert values.socket(str(found))[:2] == found[:2]
    with suppress(Unusable):
        assert values.domain(values.domain(text)) == values.domain(text)
    for key in ("ports", "stats_port"):
        slots = read_ports(Fields({key: text}, "shard", []), host_network=False).slots
        assert all(slot.number is None or 0 < slot.number < 65536 for slot in slots.values())
    try:
        first, last = _port_ranges.parse_range(text)
    except ValueError:
        return
    assert _port_ranges.parse_range(_port_ranges.format_range(first, last)) == (first, last)


def list_text(text):
    try:
        found = values.items(text)
    except Unusable:
        return
    if found != [text]:
        _is_plain(found)
        for written in (json.dumps(found), repr(found)):
            assert values.items(written) == found


def socket_table(text):
    for name in ("tcp", "udp6", "sctp/eps", "sctp/assocs"):
        with suppress(_socket_table.Unreadable):
            entries = _socket_table.parse_tables({name: f"heading\n{text}"}, "little")
            role = _socket_table.role_finder(entries, (32768, 60999))
            assert all(role(entry) and values.address(entry.address) for entry in entries)


_EDIT_LISTS = [
    [edit("update", PORTS, port("stats", 1937), curr_value=port("", 1936)), edit("remove", ENV, "A", index=0)],
    [edit("append", ENV, [var("C", 1.5), {"name": "A", "valueFrom": {}}]), edit("remove", f"{MAIN}.args", ["--v=2"])],
    [edit("put", "spec.strategy", {"type": "Rolling", "rollingParams": {"maxSurge": "1", "pre": None}})],
    [edit("update", "metadata", {"labels": {"a": True}}, target="kind=='Deployment'")],
]
_V6 = "0000000000000000FFFF00000100000A"
SAMPLES = {
    edit_key: [
        f"{ENV}[-1].value",
        f"{POD}.containers[?name=='router'].ports[?containerPort>`80`]",
        f"{POD}.containers[?length(args[0:1]) && contains(name, 'r')].env[*]",
        'metadata.annotations."a.io/b\\"c"',
        "metadata.labels.a.io/b",
        "spec['strategy'].rollingParams.maxSurge",
    ],
    edit_target: [
        "kind=='Deployment' && starts_with(metadata.name, 'r')",
        "[?spec.replicas > `0`] | [::1]",
        "max_by(spec.template.spec.containers, &name).{a: ceil(to_number('1e9')), b: merge(@, @)}",
    ],
    edit_list: [write(edits) for edits in _EDIT_LISTS for write in (json.dumps, repr)],
    selector: [
        "a=b, c!=d,!e,f.io/g",
        "a in (b, c),a notin (c)",
        "['a=b', {c: true}]",
        "{matchLabels: {a: b}, matchExpressions: [{key: a, operator: NotIn, values: [c, 1]}]}",
    ],
    port_forms: [
        "[::ffff:127.0.0.1]:53/udp",
        "127.0.0.1:80 # a",
        "9000-9010",
        "['80:8080', auto, {53: 53/udp}]",
        "{http: 80, no_sni: auto}",
        "*.bücher.example.",
    ],
    list_text: [
        '[{"a": [1.5e3, null, "\\u00e9"]}]',
        "\"[{u'a': (-1, True, 'b\\n')}]\" # c",
        "- &x {a: 0x1f, b: !!str 010}\n- <<: *x\n  c: |\n    d\n",
    ],
    socket_table: [
        "0: 0100007F:0050 00000000:0000 0A 0:0 00:0 0 1001 0 77 1 0000 100 0",
        f"1: {_V6}:C15C {_V6}:0050 01 0:0 00:0 0 0 0 0 1",
        "ff01 ff02 2 10 29 3868 0 11 10.0.0.1 2001:0db8:0000:0000:0000:0000:0000:0001",
        "ff07 ff04 2 1 3 0 5 0 0 0 12 40000 3868 *10.0.0.1 <-> 10.0.1.2 *10.0.0.2 \t7500 10",
    ],
}
# Pieces that a mutation of single characters seldom reaches.
_SPACED = r"""[ ] { } ( ) ' " ` \ . , : / - * ? ! = # & | @ [] {} '' [0] [-9] [*] [::0] [?@] 0 -1 65536 1e999 NaN
null true \ud800 \0 name value env ports labels matchLabels curr_value index !!binary <<"""
WORDS = [*_SPACED.split(), " ", "\n", "\0", "é", "²", "٨", "9" * 5000, "[" * 300]
