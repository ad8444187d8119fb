"""Users' text, made safe to stand in the reports."""

from __future__ import annotations

import re

# XML forbids most control characters, UTF-8 has no lone surrogates, and the direction marks reorder what follows.
_UNPRINTABLE = re.compile("[\0-\b\v-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def without_controls(text: str) -> str:
    """Replaces the characters that cannot stand in XML or a page."""
    return text if text.isprintable() else _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))
