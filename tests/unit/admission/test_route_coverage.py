"""Which shards admit which routes, before and after a plan."""

import random

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.route_coverage import check_route_coverage
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ingress_controller.pods import deployment_of
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.existing import Existing
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.labels import matches
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.routes.admitting import RouterFilters, group_routes

from tests.unit.admission.support import existing, namespace, workload


def shard(name, replicas=1, args=(), **env):
    variables = [{"name": key, "value": value} for key, value in {"ROUTER_SERVICE_NAME": name, **env}.items()]
    spec = {"containers": [{"name": "router", "env": variables, "args": list(args)}]}
    return workload(spec, name, "default", "Deployment", is_router=True, replicas=replicas)


def route(name="shop", host="shop.apps.example.com", wildcard="None", space="team", **labels):
    made = new_object("route.openshift.io/v1", "Route", name, space, spec={"host": host, "wildcardPolicy": wildcard})
    made["metadata"]["labels"] = labels
    return made


def check(planned, *there, holders=(), old=()):
    return list(check_route_coverage(planned, holders, [*holders, *old], existing(*there)))


@pytest.mark.parametrize(
    ("settings", "subject", "cause"),
    [
        ({}, route(), None),
        ({"ROUTE_LABELS": "tier in (a,b),!old"}, route(tier="a"), None),
        ({"ROUTE_LABELS": "tier!=a"}, route(tier="a"), "ROUTE_LABELS"),
        ({"ROUTE_LABELS": "tier=a", "args": ["--labels=tier=b"]}, route(tier="b"), None),
        ({"NAMESPACE_LABELS": "zone=red"}, route(), None),
        ({"NAMESPACE_LABELS": "zone=blue"}, route(zone="blue"), "NAMESPACE_LABELS"),
        ({"ROUTER_ALLOWED_DOMAINS": "other.org, example.com"}, route(), None),
        ({"ROUTER_ALLOWED_DOMAINS": "ample.com"}, route(), "ROUTER_ALLOWED_DOMAINS"),
        ({"ROUTER_ALLOWED_DOMAINS": "other.org"}, route(host=""), None),
        ({"ROUTER_ALLOWED_DOMAINS": "apps.example.com", "ROUTER_DENIED_DOMAINS": "com"}, route(), "DENIED_DOMAINS"),
        ({}, route(wildcard="Subdomain"), "no wildcard routes"),
        ({"ROUTER_ALLOW_WILDCARD_ROUTES": "yes"}, route(wildcard="Subdomain"), "no wildcard routes"),
        ({"ROUTER_ALLOW_WILDCARD_ROUTES": "True"}, route(wildcard="Subdomain"), None),
        ({"args": ["--allow-wildcard-routes"]}, route(wildcard="Subdomain"), None),
    ],
)
def test_each_filter(settings, subject, cause):
    found = check([shard("a", **settings)], subject, namespace(labels={"zone": "red"}))
    assert [(one.severity, cause in one.cause) for one in found] == ([("warning", True)] if cause else [])


def test_a_narrower_selector_strands_a_route():
    routes = [route(), route("blog", tier="a")]
    [found] = check([shard("a", ROUTE_LABELS="tier=a")], *routes, old=[shard("a")])
    assert (found.check, found.severity, found.workloads) == ("route-coverage", "error", ("default/a",))
    assert found.message == (
        "inventory.a: this change leaves 1 route without a shard (default/a gets ROUTE_LABELS=tier=a): team/shop"
    )
    assert check([shard("a", ROUTE_LABELS="tier=a"), shard("b", ROUTE_LABELS="!tier")], *routes, old=[shard("a")]) == []


@pytest.mark.parametrize(("planned", "change"), [([], "is removed"), ([shard("a", replicas=0)], "is scaled to 0")])
def test_a_shard_that_stops(planned, change):
    [found] = check(planned, route(), old=[shard("a")])
    assert (found.severity, found.cause) == (
        "error",
        f"this change leaves 1 route without a shard (default/a {change}): team/shop",
    )


def test_a_route_that_had_no_shard_before_is_only_a_warning():
    [found] = check([shard("a", ROUTE_LABELS="tier=b")], route(), old=[shard("a", ROUTE_LABELS="tier=a")])
    assert found.severity == "warning"


def test_a_holder_shares_a_route():
    [found] = check([shard("a")], route(), holders=[shard("b")])
    assert (found.severity, found.cause) == (
        "info",
        "several shards, default/a and default/b, admit 1 route: team/shop",
    )


def test_a_controller_behind_a_load_balancer_counts_once():
    controller = new_object("operator.openshift.io/v1", "IngressController", "default", "openshift-ingress-operator")
    there = [route(), controller, deployment_of(controller, Existing())]
    assert check([shard("a", ROUTE_LABELS="tier=a")], *there, old=[shard("a")]) == []


@pytest.mark.parametrize(
    "env",
    [{"NAMESPACE_LABELS": "zone=red"}, {"ROUTE_LABELS": "$(MINE)"}, {"ROUTE_LABELS": "a=("}, {"ROUTE_FIELDS": "a=b"}],
)
def test_what_cannot_be_known_is_neither_passed_nor_failed(env):
    [found] = check([shard("a", **env)], route(), old=[shard("a")])
    assert (found.severity, found.unchecked) == ("warning", True)
    assert next(iter(env)) in found.cause


def test_nothing_is_said_without_routes_or_without_any_router():
    assert check([], old=[shard("a")]) == check([], route()) == []


def test_the_index_agrees_with_matching_one_by_one():
    rng = random.Random(1)
    terms = ["{}", "!{}", "{}=x", "{}!=x", "{}=", "{} in (x,y)", "{} notin (y,z)"]
    selectors = [",".join(rng.choice(terms).format(rng.choice("abc")) for _ in range(at % 4)) for at in range(80)]
    filters = [RouterFilters(shard("a", ROUTE_LABELS=text)) for text in selectors]
    routes = [route(**{key: rng.choice(["", *"wxyz"]) for key in rng.sample("abcd", at % 5)}) for at in range(200)]
    groups = group_routes(filters, Existing({"Route": routes}))
    assert sum(map(len, groups.values())) == 200
    for refusals, alike in groups.items():
        for one in alike:
            expected = [not matches(own.routes, one["metadata"]["labels"]) for own in filters]
            assert [bool(refusals.all >> at & 1) for at in range(80)] == expected


def test_fifty_thousand_routes_make_a_few_findings():
    routes = [route(f"r{at}", space=f"n{at % 500}", tier=f"t{at % 250}") for at in range(50_000)]
    shards = [shard(f"s{at}", ROUTE_LABELS=f"tier in (t{at},t{at + 1})") for at in range(199)]
    found = list(check_route_coverage(shards, [], [], Existing({"Route": routes})))
    assert [one.severity for one in found] == ["warning"] + ["info"] * 11
    assert found[0].cause.startswith("no shard admits 10000 routes")
    assert found[0].cause.endswith("and 9980 more")
