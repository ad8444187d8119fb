"""The conditions of the catalogue, such as `--enable-bgp !MODE=off|none`, judged by a container's settings."""

from __future__ import annotations

from fnmatch import fnmatchcase

from ..model.programs import Condition
from .container_settings import ContainerSettings

OTHER_TERMS = ("word:", "mount:")  # those that name no setting
_FALSE = frozenset({"", "false", "0", "no", "off", "f", "n"})


def holds(condition: Condition, settings: ContainerSettings) -> bool:
    """Tells whether a container's settings meet a condition."""
    return any(all(_is_so(term.lstrip("!"), settings) != term.startswith("!") for term in terms) for terms in condition)


def settings_in(condition: Condition) -> list[str]:
    """Returns the settings that a condition looks at."""
    names = (term.lstrip("!").partition("=")[0] for terms in condition for term in terms)
    return [name for name in names if not name.startswith(OTHER_TERMS)]


def _is_so(term: str, settings: ContainerSettings) -> bool:
    name, equals, patterns = term.partition("=")
    if name.startswith("word:"):
        words = (*settings.words, *(flag.name for flag in (*settings.flags, *settings.switches.values())))
        return any(fnmatchcase(word, one) for one in name.removeprefix("word:").split("|") for word in words)
    if name.startswith("mount:"):
        return any(fnmatchcase(path, name.removeprefix("mount:")) for path in settings.mount_paths)
    values = [setting.value.strip().lower() for setting in settings.named(name)]
    if not equals:
        return not _FALSE.issuperset(values)
    wanted = patterns.lower().split("|")
    if wanted == ["false"]:
        return any(value and value in _FALSE for value in values)
    return any(fnmatchcase(value, pattern) for value in values for pattern in wanted)
