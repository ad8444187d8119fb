"""Finds why Go's regexp/syntax would refuse a pattern.

The operator parses subject patterns with it; HAProxy takes PCRE.
"""

from __future__ import annotations

import re

_ESCAPE = r"\\(?:[0][0-7]{0,2}|[1-7][0-7]{1,2}|x[0-9a-fA-F]{2}|x\{[0-9a-fA-F]{1,6}\}|[afnrtv]|[ -/:-@\[-`{-~])"
_CLASS_ESCAPE = r"\\(?:[dDsSwW]|[pP](?:[CLMNPSZ]|\{\^?\w+\}))"
_NAMED_CLASS = r"\[:\^?(?:alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit):\]"
_CHARACTER = rf"{_ESCAPE}|[^\\]"
_MEMBER = re.compile(
    rf"{_NAMED_CLASS}|{_CLASS_ESCAPE}|(?!\[:.*:\])(?P<low>{_CHARACTER})(?:-(?!\])(?P<high>{_CHARACTER}|))?", re.S
)
_NUMBER = "0|[1-9][0-9]{0,8}"
_TOKEN = re.compile(
    rf"(?P<repeat>(?:[*+?]|\{{(?P<least>{_NUMBER})(?:,(?P<most>{_NUMBER})?)?\}})\??)"
    r"|(?P<flags>\(\?[imsU]*(?:-[imsU]+)?\))"
    r"|(?P<open>\((?!\?)|\(\?P?<\w+>|\(\?[imsU]*(?:-[imsU]+)?:)"
    r"|(?P<close>\))|(?P<bar>\|)|(?P<set>\[\^?)"
    rf"|\\Q.*?(?:\\E|\Z)|\\[AbBz]|{_CLASS_ESCAPE}|{_ESCAPE}|[^\\(]",
    re.S | re.A,
)
_MOST_REPEATS = 1000


def fault_in(pattern: str) -> str:
    """Returns why Go would refuse the pattern, or empty text."""
    position, depth, previous = 0, 0, "open"
    while position < len(pattern):
        token = _TOKEN.match(pattern, position)
        if token is None:
            return f"Go has no `{pattern[position : position + (2 if pattern[position] != '(' else 3)]}`"
        sort, position = token.lastgroup or "atom", token.end()
        if sort == "repeat":
            least, most = int(token["least"] or 0), int(token["most"] or token["least"] or 0)
            if previous in ("open", "bar", "repeat") or not least <= most <= _MOST_REPEATS:
                return f"Go cannot repeat with `{token[0]}` there"
        elif sort == "set" and not (position := _end_of_set(pattern, position)):
            return "a character class is unclosed, or holds a range or escape that Go lacks"
        depth += (sort == "open") - (sort == "close")
        if depth < 0:
            break
        previous = previous if sort == "flags" and previous != "repeat" else sort
    return "its parentheses do not pair up" if depth else ""


def _end_of_set(pattern: str, position: int) -> int:
    """Returns the position after a character class, or 0 when it is faulty."""
    while member := _MEMBER.match(pattern, position):
        low, high = member["low"], member["high"]
        if high == "" or (high and len(low + high) == 2 and high < low):
            break
        position = member.end()
        if pattern.startswith("]", position):
            return position + 1
    return 0
