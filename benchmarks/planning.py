"""`plan`, from a small site to ten times a large one."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .inventories import Site, write_ini, write_variables, write_yaml
from .measure import Row, compare
from .playbooks import berth, one_task

SMALL = Site(nodes=20, pools=5, shards=20)
FLEET = Site(nodes=2000, pools=50, shards=200, operators=50)
_FORMS = {"INI": write_ini, "YAML": write_yaml}


def small(folder: Path, rounds: int) -> Iterator[Row]:
    for form, write in _FORMS.items():
        inventory = write(SMALL, folder / form)
        costs = compare({"plan": berth("plan", inventory), "task": one_task(inventory)}, rounds)
        yield Row(f"plan, 20 shards, {form}", costs["plan"].seconds, "s", "one task", costs["task"].seconds, 1.8)


def fleet(folder: Path, rounds: int) -> Iterator[Row]:
    for form, write in _FORMS.items():
        inventory = write(FLEET, folder / form)
        plan = berth("plan", inventory)
        costs = compare(
            {"plan": plan, "again": replace(plan, prepare=lambda: None), "task": one_task(inventory)}, rounds
        )
        for name, work in (("plan", f"plan, fleet, {form}"), ("again", f"plan again, fleet, {form}")):
            yield Row(work, costs[name].seconds, "s", "one task", costs["task"].seconds, 2)
            yield Row(work, costs[name].megabytes, "MB", goal=400)


def growth(folder: Path, rounds: int) -> Iterator[Row]:
    sites = {
        "fleet": FLEET,
        "10 times the nodes": FLEET._replace(nodes=10 * FLEET.nodes),
        "10 times the shards": FLEET._replace(shards=10 * FLEET.shards),
    }
    costs = compare({name: berth("plan", write_ini(site, folder / name)) for name, site in sites.items()}, rounds)
    base = costs.pop("fleet")
    for name, cost in costs.items():
        yield Row(f"plan, {name}", cost.seconds, "s", "fleet", base.seconds, 12)
        yield Row(f"plan, {name}", cost.megabytes, "MB", "fleet", base.megabytes, 12)


def edits(folder: Path, rounds: int) -> Iterator[Row]:
    """The time that edits add to a plan of 20 shards. Each adds a variable to the same list, of every shard."""
    commands = {}
    for count in (0, 100, 1000):
        values = ({"name": f"SETTING_{number}", "value": "1"} for number in range(count))
        edits = [{"action": "append", "key": "spec.template.spec.containers[0].env", "value": one} for one in values]
        shards = [{"name": f"shard{number}", "ports": "auto"} for number in range(SMALL.shards)]
        variables = {"openshift_hosted_routers": shards, "openshift_hosted_router_edits": edits}
        commands[str(count)] = berth("plan", write_variables(variables, folder / str(count)))
    none, few, many = (cost.seconds for cost in compare(commands, rounds).values())
    yield Row("plan, 20 shards, 1,000 edits", many, "s", "100 edits", few, 10)
    yield Row("what 1,000 edits add", many - none, "s", "what 100 add", few - none, 12)
