"""schemas/ says what the parser does: the same keys, defaults, and accepted and refused values."""

import json

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import WAIVABLE
from ansible_collections.berth.openshift.plugins.plugin_utils._core.edits.edit import ACTIONS, EDIT_KEYS
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory import operators, programs, shards
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.certificates import CERTIFICATE_KEYS
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.settings import ROUTER_KINDS
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.variables import VARIABLES
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.waivers import WAIVER_KEYS
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ports.registry_entries import _KEYS as SITE_KEYS
from jsonschema import Draft7Validator
from referencing import Registry, Resource

from tests import generated
from tests.playbook import ROOT
from tests.unit.planning.support import plan

SCHEMA, INVENTORY = (json.loads((ROOT / f"schemas/{name}.json").read_text()) for name in ("variables", "inventory"))
VALIDATOR = Draft7Validator(SCHEMA)


def shard(**keys):
    return {"openshift_hosted_routers": [{"name": "a", **keys}]}


def operator(**keys):
    return {"berth_operators": [{"name": "a", "image": "a:1", **keys}]}


# Each definition that has keys, with the least variables that hold one such entry.
PLACES = {
    "variables": lambda keys: keys,
    "shard": lambda keys: shard(**{"host_network": False} | keys),
    "certificate": lambda keys: shard(certificate=keys),
    "frontend": lambda keys: shard(frontend=keys),
    "edit": lambda keys: shard(edits=[{"action": "put", "key": "spec.replicas", "value": 1, **keys}]),
    "operator": lambda keys: operator(**keys),
    "operatorPort": lambda keys: operator(ports={"metrics": keys}),
    "bind": lambda keys: operator(binds=[{"port": 9000, **keys}]),
    "rule": lambda keys: operator(rules=[{"resources": "pods", "verbs": "get", **keys}]),
    "waiver": lambda keys: {"berth_waive": [{"check": "scc", "reason": "why", **keys}]},
    "reservation": lambda keys: {"berth_reserved_ports": [{"ports": 9000, "port_range": 9001, "first": 1, **keys}]},
    "program": lambda keys: {"berth_programs": [{"name": "a", "images": "a", "commands": "a", **keys}]},
    "programPort": lambda keys: {"berth_programs": [{"name": "a", "images": "a", "ports": [{"port": 1, **keys}]}]},
    "node": lambda keys: {"berth_nodes": [{"name": "n1", **keys}]},
}
ALIASES = {"shard": shards.SHARD_ALIASES, "operator": operators.OPERATOR_ALIASES}
PROBES = [
    *(True, "yes", "False", 0, 1937, "1937", 65535, 65536, "65536", -1, 4.5),
    *("auto", "side", "Side_Car", "two words", "apps.example.com", "4.16", "registry.example.com/a:1"),
    *("8080:8080", "9000-9010", "7946/udp", "7946/icmp", "127.0.0.1", "127.0.0.1:9000", "192.0.2.0/24", "role=edge"),
    *("tcp", "kubernetes", "daemonset", "IngressController", "remove", "scc", "input"),
    *([8080, 8443], ["side"], {"role": "edge"}, [{"role": "edge"}]),
]
# What these accept depends on a grammar, a file or a manifest, so the schema only has to let all of that through.
OPEN_TYPES = ("selector", "files", "dictionary", "dictionaries", "env")
OPEN_KEYS = (
    *("certificate.certfile", "certificate.keyfile", "certificate.cafile", "edit.key", "edit.target"),
    *("operator.name", "operator.ports", "operator.chart", "operator.managed", "variables.openshift_disable_check"),
    *("shard.destination_ca", "program.reads"),
    *(f"program.{key}" for key in ("images", "commands", "entrypoints", "signs", "only_if", "ignores", "ports")),
    *(f"programPort.{key}" for key in programs.PORT_KEYS if key not in ("fixed", "shared", "bound", "doubt")),
)


def properties(name):
    if name == "variables":
        return SCHEMA["properties"]
    return next(
        (choice["properties"] for choice in SCHEMA["definitions"][name].get("anyOf", ()) if "properties" in choice), {}
    )


def faults(variables, severities=("error",)):
    findings = read_inventory(Given(variables), WAIVABLE).findings
    return [finding.message for finding in findings if finding.severity in severities]


def is_accepted(place, key, value):
    variables = PLACES[place]({key: value})
    if faults(variables) or any("is unknown" in message for message in faults(variables, ("warning",))):
        return False
    if place in ALIASES and key in operators._POD_KEYS:
        # Such a key stands for an edit, which is typed when it is applied.
        return not [f for f in plan(**variables).findings(severity="error") if f.check in ("input", "edit")]
    return True


KEYS = [(place, key) for place in PLACES for key in properties(place)]


def test_the_generated_files_are_current():
    assert [path.name for path, text in generated.files().items() if path.read_text() != text] == [], "run `make docs`"


def test_both_are_schemas():
    Draft7Validator.check_schema(SCHEMA)
    Draft7Validator.check_schema(INVENTORY)


def test_every_definition_with_keys_is_tested_and_described():
    assert {name for name in SCHEMA["definitions"] if properties(name)} == PLACES.keys() - {"variables"}
    assert [(place, key) for place, key in KEYS if not properties(place)[key].get("description")] == []


@pytest.mark.parametrize(
    ("place", "keys"),
    [
        ("variables", VARIABLES),
        ("shard", (*shards.SHARD_KEYS, *shards.SHARD_ALIASES)),
        ("certificate", CERTIFICATE_KEYS),
        ("edit", EDIT_KEYS),
        (
            "operator",
            (*operators.COMMON_KEYS, *operators.GENERATED_KEYS, *operators.OPERATOR_ALIASES, *operators.BROUGHT_KEYS),
        ),
        ("operatorPort", operators.OPERATOR_PORT_KEYS),
        ("waiver", WAIVER_KEYS),
        ("program", (*programs.PROGRAM_KEYS, "ports")),
        ("programPort", programs.PORT_KEYS),
        ("reservation", SITE_KEYS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_keys_are_the_parsers(place, keys):
    assert properties(place).keys() == set(keys)


def test_an_alias_is_defined_as_the_key_that_it_stands_for():
    for place, aliases in ALIASES.items():
        for alias, key in aliases.items():
            same = {word: part for word, part in properties(place)[key].items() if word not in ("default", "examples")}
            assert properties(place)[alias] == same | {"description": f"Another name for `{key}`."}


def test_the_choices_are_the_parsers():
    assert properties("variables")["berth_router_kind"]["anyOf"][0]["enum"] == list(ROUTER_KINDS)
    assert properties("edit")["action"]["anyOf"][0]["enum"] == list(ACTIONS)
    assert SCHEMA["definitions"]["check"]["anyOf"][0]["enum"] == [name for name, can in WAIVABLE.items() if can]


@pytest.mark.parametrize("place", list(PLACES)[1:])
def test_both_object_to_an_unknown_key(place):
    variables = PLACES[place]({"colour": "red"})
    assert faults(variables, ("error", "warning"))
    assert not VALIDATOR.is_valid(variables)


@pytest.mark.parametrize("place", PLACES)
def test_both_accept_and_refuse_the_same_values(place):
    differences = []
    for key, definition in properties(place).items():
        is_open = f"{place}.{key}" in OPEN_KEYS or definition.get("$ref", "").rpartition("/")[2] in OPEN_TYPES
        for value in () if key in ALIASES.get(place, ()) else PROBES:
            accepted, valid = is_accepted(place, key, value), VALIDATOR.is_valid(PLACES[place]({key: value}))
            if accepted != valid and (accepted or not is_open):
                differences.append(f"{key}: only the {'parser' if accepted else 'schema'} accepts {value!r}")
    assert not differences, "\n".join(differences)


def test_both_accept_the_schemas_examples():
    for place, key in KEYS:
        for value in properties(place)[key].get("examples", ()):
            assert is_accepted(place, key, value), (place, key)
            VALIDATOR.validate(PLACES[place]({key: value}))


def test_stating_a_default_changes_nothing():
    def read(place, keys):
        variables = PLACES[place](keys) if place != "shard" else shard(**keys)
        planned = plan(**variables).plan
        return read_inventory(Given(variables), WAIVABLE).settings, planned.objects, planned.fleet.nodes

    for place, key in KEYS:
        if "default" in (definition := properties(place)[key]):
            assert read(place, {key: definition["default"]}) == read(place, {}), (place, key)


@pytest.mark.parametrize("value", ["{{ elsewhere }}", "$ANSIBLE_VAULT;1.1;AES256\n3030"], ids=["template", "vault"])
def test_any_value_may_be_left_to_ansible(value):
    assert [(place, key) for place, key in KEYS if not VALIDATOR.is_valid(PLACES[place]({key: value}))] == []


def test_the_example_inventories_are_valid_and_a_typing_error_in_one_is_not():
    registry = Registry().with_resource("variables.json", Resource.from_contents(SCHEMA))
    validator = Draft7Validator(INVENTORY, registry=registry)
    paths = [
        ROOT / "examples/demo/hosts.yml",
        *ROOT.glob("examples/*/fixed.yml"),
        *ROOT.glob("molecule/*/inventory.yml"),
    ]
    for path in paths:
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid({"all": {"children": {"OSEv3": {"vars": shard(replicsa=2)}}}})
