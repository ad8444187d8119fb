from dataclasses import replace

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Finding
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.nodes import Fleet, Node
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.port_table import port_table
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.terminal import paragraphs

from tests.unit.output.plans import claim, plan_of, small_plan, workload


def text_of(plan, **options):
    return "\n\n".join(paragraph.text for paragraph in paragraphs(plan, **options))


def many(count, check, severity):
    return tuple(
        Finding(check, severity, f"e[{n}]", "it is wrong " * 20, "Mend it.", (f"ns/w{n}",)) for n in range(count)
    )


def test_the_errors_come_last_and_notes_need_verbose():
    quiet, verbose = (text_of(small_plan(), verbose=flag) for flag in (False, True))
    for text in (quiet, verbose):
        assert text.endswith(
            "ERROR [port-conflict] routers[1]: 443/TCP is taken\n    fix: Write:\n      ports:\n        - 8443"
        )
    assert ("INFO [edit]" in quiet, "INFO [edit]" in verbose) == (False, True)


def test_warnings_of_one_check_fold_into_one_with_a_count():
    plan = replace(small_plan(), findings=many(40, "rollout", "warning") + many(1, "scc", "warning"))
    assert text_of(plan).count("WARNING") == 2
    assert "... and 39 more rollout warnings, for ns/w1, ns/w2, ns/w3 and 36 more; -v shows all" in text_of(plan)
    assert text_of(plan, verbose=True).count("WARNING") == 41


def test_errors_that_fill_more_than_a_screen_are_repeated_in_short():
    lines = paragraphs(replace(small_plan(), findings=many(30, "scc", "error")))[-1].text.split("\n")
    assert (lines[0], lines[-1]) == ("The 30 errors in short; their fixes are above:", "  ... and 23 more")
    assert (len(lines), max(map(len, lines))) == (9, 120)


@pytest.mark.parametrize("count", range(1, 12))
@pytest.mark.parametrize("fix_lines", [1, 3, 12])
def test_the_errors_fit_a_screen_with_the_fourteen_lines_of_ansibles_end(count, fix_lines):
    errors = tuple(replace(one, fix="Mend it.\n" * fix_lines) for one in many(count, "scc", "error"))
    last = paragraphs(replace(small_plan(), findings=errors))[-1].text
    assert sum((len(line) - 1) // 120 + 1 or 1 for line in last.split("\n")) + 14 < 24
    assert "[scc] e[0]" in last


def test_an_error_in_short_keeps_its_port():
    errors = tuple(replace(error, port=1940) for error in many(8, "port-conflict", "error"))
    line = paragraphs(replace(small_plan(), findings=errors))[-1].text.split("\n")[-1]
    assert (line[-15:], len(line)) == ("... (port 1940)", 120)


def test_a_note_on_what_was_not_seen_is_not_hidden_with_the_other_notes():
    note = Finding("placement", "info", "", "no pods are known", "Add them.", unchecked=True)
    assert "Not checked: placement (no pods are known)" in text_of(replace(small_plan(), findings=(note,)))


def test_the_table_fits_120_columns_and_loses_nothing():
    fleet = Fleet(Node(f"ip-10-0-{n}.eu-central-1.compute.internal", {}) for n in range(60))
    claims = [claim(f"port-number-{n}", 9000 + n) for n in range(30)]
    long = workload(fleet, "x" * 63, {}, *claims, namespace="y" * 50)
    table = port_table(plan_of(fleet, [long, workload(fleet, "short", {}, claims[0])]))
    assert max(map(len, table.split("\n"))) <= 120
    assert {long.key, *(f"port-number-{n}={9000 + n}" for n in range(30))} <= set(table.split())
    assert table.endswith("default/short  Deployment  1     60 nodes  port-number-0=9000")


def test_a_daemon_set_on_unknown_nodes_is_not_shown_with_no_pods():
    agent = workload(Fleet(()), "agent", {}, kind="DaemonSet", replicas=None)
    assert port_table(plan_of(Fleet(()), [agent])).split()[-3:] == ["each", "unknown", "none"]
