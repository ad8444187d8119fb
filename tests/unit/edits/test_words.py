"""On a command line, a flag and its value count as one."""

import jmespath
import pytest

from tests.unit.edits.support import MAIN, POD, deployment, edit, errors, run

ARGS = f"{MAIN}.args"


def appends(text):
    return [edit("append", ARGS, word) for word in text.split()]


def change(old, new):
    return edit("update", ARGS, new, curr_value=old)


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        ("--v 2", appends("--workers 2"), "--v 2 --workers 2"),
        ("--v 2", [edit("append", ARGS, "--workers"), edit("append", ARGS, 2)], "--v 2 --workers 2"),
        ("--v 2", appends("--a 2 --b 2"), "--v 2 --a 2 --b 2"),
        ("--allow a --x", appends("--allow b"), "--allow a --x --allow b"),
        ("--v 2", appends("--range 2 2"), "--v 2 --range 2 2"),
        ("--quiet", appends("file") + appends("--x"), "--quiet file --x"),
        ("", appends("file --x"), "file --x"),
        ("--a 1 --b 1", [edit("remove", ARGS, ["--a", "1"])], "--b 1"),
        ("--a 1 --b 1", [edit("remove", ARGS, ["--b", 1])], "--a 1"),
        ("--a 1 --a 2 --b 1", [edit("remove", ARGS, ["--a", "1"])], "--a 2 --b 1"),
        ("--a=1 --b 1", [edit("remove", ARGS, ["--a", "1"])], "--b 1"),
        ("--x --b 1 --y --c 1", [edit("remove", ARGS, ["--y", "--b", "1", "--x"])], "--c 1"),
        ("--a 1 --b 1", [change(["--b", 1], ["--b", 2])], "--a 1 --b 2"),
        ("--a 1 --b 2", [change("2", "1")], "--a 1 --b 1"),
        ("--a --b", [change("--a", ["--a", "1"])], "--a 1 --b"),
        ("a", [*appends("b"), change("b", "c")], "a c"),
        ("a", [*appends("b"), change("b", "c"), change("c", "d"), *appends("e")], "a d e"),
        ("--v 2", [*appends("--w 1"), change("1", "2")], "--v 2 --w 2"),
        ("--v 2", [*appends("--w 1"), change("--w", "--x")], "--v 2 --x 1"),
    ],
)
def test_once_and_twice(before, edits, after):
    once = run(deployment(args=before.split()), *edits)
    assert (errors(once), jmespath.search(ARGS, once.objects[0])) == ([], after.split())
    twice = run(once.objects, *edits)
    assert (errors(twice), twice.objects) == ([], once.objects)


def test_a_list_that_is_written_twice():
    edits = [*appends("b"), change("b", "c")] * 2
    assert jmespath.search(ARGS, run(deployment(args=["a"]), *edits).objects[0]) == ["a", "c"]


@pytest.mark.parametrize(
    ("before", "given", "cause"),
    [
        ("--v 2 --workers", edit("append", ARGS, 2), "args has this word already, but as the value of --v"),
        ("--a 1 --b 1", edit("remove", ARGS, "1"), "its value fits entries 1 and 3 of args"),
        ("--a 1 --b 1", change("1", "2"), "its curr_value fits entries 1 and 3 of args"),
        ("--a 1", change(["--a", "2"], ["--a", "3"]), 'no entry of args matches ["--a", "2"]'),
    ],
)
def test_a_value_whose_flag_is_unclear_is_a_finding(before, given, cause):
    (message,) = errors(run(deployment(args=before.split()), given))
    assert cause in message


TOLERATIONS = f"{POD}.tolerations"
ADDED = f"{MAIN}.securityContext.capabilities.add"


@pytest.mark.parametrize(
    ("key", "first", "then", "after"),
    [
        (TOLERATIONS, {"key": "a"}, edit("update", TOLERATIONS, {"key": "b"}, curr_value={"key": "a"}), [{"key": "b"}]),
        (
            TOLERATIONS,
            {"key": "a"},
            edit("put", f"{TOLERATIONS}[?key=='a'].value", "x"),
            [{"key": "a", "value": "x"}],
        ),
        (ADDED, "KILL", edit("update", ADDED, "CHOWN", curr_value="KILL"), ["CHOWN"]),
        (ADDED, "KILL", edit("append", ADDED, ["CHOWN", "KILL"]), ["KILL", "CHOWN"]),
    ],
)
def test_an_entry_that_is_added_and_then_changed_is_not_doubled(key, first, then, after):
    edits = [edit("append", key, first), then]
    once = run(deployment(), *edits)
    twice = run(once.objects, *edits)
    assert (errors(twice), jmespath.search(key, once.objects[0]), twice.objects) == ([], after, once.objects)
