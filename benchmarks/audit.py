"""`audit` of a large snapshot, beside parsing it."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .inventories import write_variables
from .measure import Command, Row, compare
from .playbooks import berth, one_task
from .snapshot import write_snapshot

_PARSE = "import gc, json, os; {}; kept = json.load(open('snapshot.json')); os._exit(0)"


def measure(folder: Path, rounds: int) -> Iterator[Row]:
    inventory = write_variables({"berth_snapshot": "snapshot.json"}, folder)
    write_snapshot(folder / "snapshot.json", nodes=2000, pods=50_000)
    costs = compare(
        {
            # Its routers share their SNI ports, so there are errors to report.
            "audit": replace(berth("audit", inventory), status=2),
            "task": one_task(inventory),
            "json.load": Command([sys.executable, "-c", _PARSE.format("pass")], folder),
            "json.load with no garbage collector": Command(
                [sys.executable, "-c", _PARSE.format("gc.disable()")], folder
            ),
        },
        rounds,
    )
    audit, task = costs.pop("audit"), costs.pop("task")
    work = f"audit of {(folder / 'snapshot.json').stat().st_size / 1e6:.0f} MB"
    for name, parse in costs.items():
        yield Row(f"{work}, beyond one task", audit.seconds - task.seconds, "s", name, parse.seconds, 3)
    yield Row(work, audit.megabytes, "MB", goal=300)
