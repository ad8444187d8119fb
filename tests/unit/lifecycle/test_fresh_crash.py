from datetime import UTC, datetime

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.trouble import fresh_crash


@pytest.mark.parametrize(
    ("started", "exit_code", "crashed"), [("11:59:58", 1, True), ("11:50:00", 1, False), ("11:59:58", 0, False)]
)
def test_a_pod_between_two_crashes_is_not_taken_for_healthy(started, exit_code, crashed):
    status = {"name": "main", "state": {"running": {"startedAt": f"2026-01-01T{started}Z"}}}
    status["lastState"] = {"terminated": {"exitCode": exit_code, "reason": "Error"}}
    pod = {"metadata": {"name": "a"}, "spec": {"nodeName": "n1"}, "status": {"containerStatuses": [status]}}
    trouble = fresh_crash(pod, datetime(2026, 1, 1, 12, tzinfo=UTC))
    assert (trouble.container if trouble else None) == ("main" if crashed else None)
