"""Port lists in the kernel's notation, such as `80,7000-7010`."""

import re
from typing import Iterable, List, Set, Tuple

_RANGE = re.compile(r"\s*([0-9]{1,5})(?:-([0-9]{1,5}))?\s*\Z")


def parse_range(text: str, lowest: int = 1) -> Tuple[int, int]:
    found = _RANGE.match(text)
    first, last = (int(found.group(1)), int(found.group(2) or found.group(1))) if found else (-1, -1)
    if not lowest <= first <= last <= 65535:
        raise ValueError(f"{text!r} is not a port from 1 to 65535, or a range such as 7000-7010")
    return first, last


def parse_ports(text: str) -> Set[int]:
    ranges = [parse_range(part, lowest=0) for part in text.split(",") if part.strip()]
    return {port for first, last in ranges for port in range(first, last + 1)}


def as_ranges(ports: Iterable[int]) -> List[List[int]]:
    ranges: List[List[int]] = []
    for port in sorted(ports):
        if ranges and ranges[-1][1] == port - 1:
            ranges[-1][1] = port
        else:
            ranges.append([port, port])
    return ranges


def format_range(first: int, last: int, dash: str = "-") -> str:
    return str(first) if first == last else f"{first}{dash}{last}"


def format_ports(ports: Iterable[int]) -> str:
    return ",".join(format_range(first, last) for first, last in as_ranges(ports))
