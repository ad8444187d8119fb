from datetime import UTC, datetime, timedelta

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.crashes import crashes_by_node
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.trouble import fresh_crash


@pytest.mark.parametrize(("seconds", "exit_code", "crashed"), [(2, 1, True), (600, 1, False), (2, 0, False)])
def test_a_pod_between_two_crashes_is_not_taken_for_healthy(seconds, exit_code, crashed):
    started = f"{datetime.now(UTC) - timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"
    status = {"name": "main", "state": {"running": {"startedAt": started}}}
    status["lastState"] = {"terminated": {"exitCode": exit_code, "reason": "Error"}}
    spec = {"nodeName": "n1", "hostNetwork": True}
    pod = {"metadata": {"name": "a"}, "spec": spec, "status": {"containerStatuses": [status]}}
    assert (fresh_crash(pod) is not None, "n1" in crashes_by_node([pod])) == (crashed, crashed)
