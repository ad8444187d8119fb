"""Recognises a container that is between two crashes."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone

from .objects import Obj, dig


def has_just_crashed(status: Obj) -> bool:
    """Tells whether a running container failed, and was started again within the last minute.

    In that moment a crash loop does not show in its state, and without a readiness probe it looks ready.
    """
    if not dig(status, "lastState", "terminated", "exitCode"):
        return False
    recently = f"{datetime.now(timezone.utc) - timedelta(minutes=1):%Y-%m-%dT%H:%M:%SZ}"
    return str(dig(status, "state", "running", "startedAt") or "") > recently
