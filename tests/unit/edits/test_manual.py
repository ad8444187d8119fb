"""Plans each example of docs/edits.md, and holds it to the results that its last lines state."""

import re

import jmespath
import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import WAIVABLE
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.planner import make_plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site

from tests import manual
from tests.unit.edits.support import MAIN

EXAMPLES = [block.text for block in manual.blocks("edits")]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(example):
    given = yaml.safe_load(example)
    variables = given if isinstance(given, dict) else {"openshift_hosted_routers": [{"name": "router", "edits": given}]}
    wanted = read_inventory(Given(variables), WAIVABLE)
    plan = make_plan(wanted, Site(wanted), {}).plan
    findings = [f"{finding.severity} {finding.check} {finding.message}" for finding in plan.findings]
    results = re.findall("^# (.*)", example, re.M)
    assert results
    assert plan.failed == ("# error:" in example), findings
    for result in results:
        if said := re.fullmatch("(error|info): (.*)", result):
            assert [text for text in findings if text.startswith(said[1]) and said[2] in text], findings
        else:
            kind, query, value = re.fullmatch(r"(?:(\w+): )?(\S+) is (.*)", result).groups("Deployment")
            (obj,) = (obj for obj in plan.objects if obj["kind"] == kind)
            assert jmespath.search(query.replace("...", f"{MAIN}."), obj) == yaml.safe_load(value), result
