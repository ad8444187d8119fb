"""Words a change to single values of a workload: as edits to paste, else as the exact place and value to change."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..model.fix_lines import add_edits, block, change, edit_of
from ..model.objects import Obj, describe, identity_of, mapping, name_of
from ..model.programs import Surroundings
from ..model.sockets import IN_CONFIG_MAP, Claim, as_port, with_port
from ..model.source import FieldPath, Location, Source, field_text, fields_in, nested, value_at
from ..model.workload import Workload
from ..placement.source_advice import values_named
from ..sockets.claims import is_vouched_for
from ..sockets.pod_ports import PodPorts
from .port_places import PortPlaces

# For the place of an entry of the inventory: the places in it, each with its value.
Statements = Callable[[str], Iterable[tuple[str, object]]]
_LONGEST_PASTE, _MOST_TRIES = 200, 20
# A value that may hold a credential is never quoted, and Ansible would take one with braces for a template.
_NOT_TO_PASTE = re.compile(r"pass|token|secret|key|cred|auth|@|\{[{%#]", re.I)


class Rewrite(NamedTuple):
    """One word to change in a value. With no `old`, the value is set to `new`."""

    holder: Any
    key: Any
    old: int | str
    new: int | str
    start: int = 0  # where in the value to look for the word
    config_map: Obj | None = None  # the object that has the holder, unless that is the workload

    @property
    def _position(self) -> int:
        found = _word(self.old).search(str(self.holder[self.key]), self.start)
        return found.start() if found else self.start

    @property
    def value(self) -> int | str:
        # A field that names a port may get its number instead.
        if not (self.old and isinstance(text := self.holder[self.key], str)) or text == self.old:
            return self.new
        return f"{text[: self._position]}{self.new}{text[self._position + len(str(self.old)) :]}"

    @property
    def line(self) -> tuple[int, str]:
        """The number and the text of the word's line, in a value that has several."""
        lines = str(self.holder.get(self.key) if isinstance(self.holder, dict) else self.holder[self.key]).split("\n")
        at = "\n".join(lines).count("\n", 0, self._position) if self.old else 0
        return (at + 1, lines[at].partition("#")[0].strip()) if lines[1:] else (0, "")


def rewrites_of_port(workload: Workload, claim: Claim, new: int) -> list[Rewrite]:
    """Returns the flags, variables and ConfigMap values that hand the program this port."""
    pod, old = PodPorts(workload.manifest, surroundings=workload.surroundings), claim.socket.port
    if claim.is_in_config_map:
        return list(_in_config_map(workload, claim, new))
    if texts := PortPlaces(pod, claim).texts:
        return list({(id(one.holder), one.key): Rewrite(*one[:2], old, new, one.start) for one in texts}.values())
    # Only the inventory knows of this socket. The one setting with just that number is likely to open it.
    bare = re.compile(rf"(?:0\.0\.0\.0|\[::\]|127\.0\.0\.1|localhost)?:?{old}")
    settings = (one for own in pod.settings.values() for one in (*own.flags, *own.env.values()))
    found = [one.text for one in settings if is_vouched_for(claim) and one.text and bare.fullmatch(one.text.written)]
    return [Rewrite(text.holder, text.key, old, new, text.start) for text in found if not found[1:]]


def _in_config_map(workload: Workload, claim: Claim, new: int) -> Iterator[Rewrite]:
    """Tries each place where the ConfigMap has the number, and yields those that the socket follows."""
    around, old = workload.surroundings, claim.socket.port
    name = claim.source.partition(IN_CONFIG_MAP)[2].partition(" ")[0]
    if not isinstance(found := around.config_map(workload.namespace, name), dict):
        return
    data = mapping(found, "data")
    spots = [(key, at.start()) for key, text in data.items() for at in re.finditer(as_port(old), str(text))]
    for key, start in spots[:_MOST_TRIES]:
        rewrite = Rewrite(data, key, old, new, start, found)
        patched = _with_config_map(around, found | {"data": data | {key: rewrite.value}})
        if any(one.port == new for one in PodPorts(workload.manifest, surroundings=patched).listeners):
            yield rewrite


def _with_config_map(around: Surroundings, new: Obj) -> Surroundings:
    return around._replace(
        config_map=lambda space, name: new if name == name_of(new) else around.config_map(space, name)
    )


def how_to_rewrite(workload: Workload, rewrites: Sequence[Rewrite], stated: Statements) -> list[str]:
    """Returns a sentence for each step, or none where berth does not know all the places."""
    steps, edits = [], []
    for one in rewrites:
        obj, path = _field_of(workload, one)
        is_own = workload.where and not (workload.written or one.config_map)
        # An edit replaces the whole value, and would undo another fix's change to it.
        is_alone = sum(other.holder is one.holder and other.key == one.key for other in rewrites) == 1
        ports = {claim.socket.port for claim in workload.claims} - {one.old, one.new}
        is_alone = is_alone and not any(_word(port).search(str(one.value)) for port in ports)
        if is_own and one.old:
            if not (place := _place_of(one, stated(workload.where))):
                return []
            steps.append(how_to_replace(place, one.old, one.new, stated(workload.where)))
        elif (is_own or workload.brings(obj)) and is_alone and can_be_pasted(one.value):
            edits.append(_edit(None if is_own and workload.is_router else obj, obj, path, one.value))
        else:
            steps.append(_in_source(workload, one))
    pasted = add_edits(workload.where, *edits) if edits else ""
    return list(dict.fromkeys(filter(None, [*steps, pasted[:1].upper() + pasted[1:]])))


def how_to_replace(place: str, old: int | str, new: int | str, statements: Iterable[tuple[str, object]]) -> str:
    """Returns the sentence that changes a word. Text in place of a bare number is quoted, as INI and JSON need."""
    is_bare = isinstance(old, int) and any(one == old for _, one in fields_in([dict(statements).get(place)]))
    return change(place, old, f'"{new}"' if is_bare and isinstance(new, str) else new)


def places_that_say(workload: Workload, port: int, stated: Statements, among: str) -> list[str]:
    """Returns the places of the workload's entry that hold this number, of those whose names match `among`."""
    found = stated(workload.where) if workload.where else ()
    return [place for place, value in found if re.search(among, place) and _word(port).search(str(value))]


def location_of(workload: Workload, rewrite: Rewrite) -> Location | None:
    """Returns the file and line of the word, if the workload's entry has it from a file."""
    obj, path = _field_of(workload, rewrite)
    if not (source := _source_of(workload, obj)):
        return None
    behind = source.value_behind(obj, path, rewrite.old) if isinstance(rewrite.old, int) and rewrite.old else None
    if behind and behind.location:
        return behind.location
    return source.locate_line(obj, path, text) if (text := rewrite.line[1]) else source.locate(obj, path)


def _source_of(workload: Workload, obj: Obj) -> Source | None:
    pairs = zip(workload.written.objects, workload.written.sources, strict=True) if workload.written else ()
    return next((source for one, source in pairs if identity_of(one) == identity_of(obj)), None)


def _in_source(workload: Workload, one: Rewrite) -> str:
    (obj, path), written = _field_of(workload, one), workload.written
    source = _source_of(workload, obj)
    behind = source.value_behind(obj, path, one.old) if source and isinstance(one.old, int) and one.old else None
    if behind and isinstance(one.old, int) and isinstance(one.new, int) and can_be_pasted(str(behind.value)):
        return f"Set {values_named([behind])}:\n{block(nested(behind.keys, with_port(behind.value, one.old, one.new)))}"
    place = f"{f'line {one.line[0]} of ' * bool(one.line[0])}{field_text(path)} of {describe(obj)}"
    at = f", at {where}" if (where := location_of(workload, one)) else ""
    if one.config_map and not (written and identity_of(obj) in map(identity_of, written.objects)):
        at = f", with `kubectl -n {workload.namespace} edit configmap {name_of(obj)}`"
    return f"Change {one.old} to {one.new} in {place}{at}." if one.old else f'Set {place} to "{one.new}"{at}.'


def _field_of(workload: Workload, rewrite: Rewrite) -> tuple[Obj, FieldPath]:
    obj = rewrite.config_map or workload.manifest
    return obj, (*next(path for path, value in fields_in(obj) if value is rewrite.holder), rewrite.key)


def _place_of(rewrite: Rewrite, statements: Iterable[tuple[str, object]]) -> str:
    """Returns the last place in the inventory that writes this very value, and for a variable, under its name."""
    text = str(rewrite.holder[rewrite.key])
    name = rewrite.holder.get("name") if isinstance(rewrite.holder, dict) else None
    values = [(place, {str(one) for _, one in fields_in([value])}) for place, value in statements]
    found = [(name in words, place) for place, words in reversed(values) if text in words and ".binds[" not in place]
    return max(found, key=lambda pair: pair[0])[1] if found else ""


def _edit(target: Obj | None, obj: Obj, path: FieldPath, value: int | str) -> Obj:
    key = ""
    for length, step in enumerate(path[:-1], 1):
        name = value_at(obj, (*path[:length], "name"))
        key += f".{step}" if isinstance(step, str) else f"[?name=='{name}']" if name else f"[{step}]"
    if isinstance(path[-1], int):
        return edit_of(target, "put", f"{key[1:]}[{path[-1]}]", value)
    return edit_of(target, "update", key[1:], {path[-1]: value})


def can_be_pasted(value: int | str) -> bool:
    return len(str(value)) <= _LONGEST_PASTE and not _NOT_TO_PASTE.search(str(value))


def _word(word: int | str) -> re.Pattern[str]:
    return re.compile(as_port(word) if isinstance(word, int) else re.escape(word))
