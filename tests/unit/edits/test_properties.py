"""Random lists of edits, against a plain model of a list with identity."""

import random

import jmespath
import pytest

from tests.unit.edits.support import ENV, MAIN, POD, PORTS, deployment, edit, errors, port, run, var

NAMES = "ABCDE"


def random_env_edit(rng, model):
    """An edit that can apply. `model`, a dictionary, is changed as the list should be."""
    name, value = rng.choice(NAMES), str(rng.randrange(3))
    there = name in model
    form = rng.randrange(8)
    if form < 3:
        stated = var(name, model.pop(name, value))
        return [edit("remove", ENV, name), edit("remove", ENV, stated), edit("remove", f"{ENV}[?name=='{name}']")][form]
    old, model[name] = model.get(name), value
    if there and form == 3:
        return edit("update", ENV, var(name, value), curr_value=var(name, old))
    if there and form == 4:
        return edit("put", f"{ENV}[?name=='{name}'].value", value)
    return edit(rng.choice(["append", "update"]), ENV, var(name, int(value)))


def random_other_edit(rng):
    name, number = rng.choice("abc"), rng.randrange(1, 4)
    return rng.choice(
        [
            edit("update", PORTS, port(name, 100 * ord(name) + number)),
            edit("append", PORTS, port("", number, protocol=rng.choice(["TCP", "UDP"]))),
            edit("remove", PORTS, rng.choice([name, number])),
            edit(rng.choice(["append", "remove"]), f"{MAIN}.args", f"--{name}"),
            edit(rng.choice(["append", "remove"]), f"{POD}.tolerations", {"key": name}),
            edit(rng.choice(["append", "remove"]), f"{POD}.volumes", {"name": name}),
            edit("put", f"{MAIN}.args", rng.sample(["--a", "--b", "--c"], 2)),
            edit("put", "metadata.labels", {name: number}),
            edit("update", "metadata.labels", {name: number}),
            edit("remove", f"metadata.labels.{name}"),
            edit("put", "spec.strategy.type", rng.choice(["Recreate", "Rolling"])),
        ]
    )


@pytest.mark.parametrize("seed", range(8))
def test_no_entry_is_lost_or_doubled_and_twice_equals_once(seed):
    rng = random.Random(seed)
    for _ in range(100):
        model = {name: str(rng.randrange(3)) for name in rng.sample(NAMES, rng.randrange(5))}
        start = deployment(env=[var(*item) for item in model.items()])
        share = rng.choice([0, 0.5, 1])
        edits = [
            random_env_edit(rng, model) if rng.random() < share else random_other_edit(rng)
            for _ in range(rng.randint(1, 12))
        ]
        once = run(start, *edits)
        assert errors(once) == [], edits
        env = jmespath.search(ENV, once.objects[0])
        assert sorted((entry["name"], entry["value"]) for entry in env) == sorted(model.items()), edits
        ports = [(entry["containerPort"], entry.get("protocol")) for entry in jmespath.search(PORTS, once.objects[0])]
        assert len(set(ports)) == len(ports), edits
        assert ports[:2] == [(80, None), (1936, "TCP")], edits
        twice = run(once.objects, *edits)
        assert (errors(twice), twice.objects) == ([], once.objects), edits


@pytest.mark.parametrize(
    ("edits", "names"),
    [
        ([edit("remove", ENV, "A"), edit("append", ENV, var("A", "1"))], "BA"),
        ([edit("remove", ENV, "A"), edit("append", ENV, var("A", "1")), edit("append", ENV, var("C", "1"))], "BAC"),
        ([edit("remove", "metadata.labels.app"), edit("put", ENV, [var("B", "2"), var("A", "1")])], "BA"),
        (
            [edit("update", ENV, var("C", "2"), curr_value="B"), edit("update", ENV, var("B", "1"), curr_value="A")],
            "BC",
        ),
        (
            [edit("update", ENV, var("C", "1"), curr_value="A"), edit("update", ENV, var("D", "1"), curr_value="C")],
            "DB",
        ),
    ],
)
def test_moves_and_renames_take_effect_and_stay(edits, names):
    once = run(deployment(), *edits)
    assert "".join(jmespath.search(f"{ENV}[*].name", once.objects[0])) == names
    twice = run(once.objects, *edits)
    assert (errors(once), errors(twice), twice.objects) == ([], [], once.objects)


def test_the_result_shares_nothing_with_the_edit():
    edited = run(deployment(), edit("put", f"{POD}.containers[*].resources", {"limits": {"cpu": 1}})).objects[0]
    first, second = jmespath.search(f"{POD}.containers[*].resources", edited)
    assert first == second
    assert first is not second


@pytest.mark.parametrize("seed", range(20))
def test_a_long_list_of_edits_equals_the_same_edits_one_by_one(seed):
    """Appended lists carry an index. An edit that fails on its second object leaves a longer list behind, unused."""
    generator = random.Random(seed)
    objects = [deployment(), {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "router"}}]

    def any_edit():
        entry = var(generator.choice("ABCDEFGHIJKL"), str(generator.randrange(3)))
        action = generator.choice(["append"] * 6 + ["remove"])
        target = generator.choice(["kind=='Deployment'", "metadata.name=='router'"])
        return edit(action, ENV, entry if action == "append" else entry["name"], target=target)

    edits = [edit("append", ENV, var("Z", "1")), *(any_edit() for _ in range(30))]
    one_by_one, results = objects, []
    for one in edits:
        step = run(one_by_one, one)
        one_by_one, results = step.objects, [*results, step.outcomes[0].result]
    together = run(objects, *edits)
    assert [outcome.result for outcome in together.outcomes] == results
    assert together.objects == one_by_one
