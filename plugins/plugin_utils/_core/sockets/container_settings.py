"""The flags and variables that a container's process gets, and where each one is written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..model.objects import Obj, dig, entries
from ..model.sockets import NODE_ADDRESS

_REFERENCE = re.compile(r"(?<!\$)\$(?:\(([\w.-]+)\)|\{(\w+)(?::?[-=]([^{}]*))?\}|(\w+))")
_SCRIPT_PART = re.compile(
    r"(?P<skip>\\\n|(?<!\S)#[^\n]*)|(?P<end>[\n;&|`])|(?:\$\([\w.-]+\)|[^\s;&|`()<>\\]|\\(?!\n))+"
)
_FLAG = re.compile(r"""(?:\w+=)?["']?(--?[A-Za-z][\w.-]*)["']?(=|\Z)""")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=")
_NODE_FIELDS = ("status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs", "spec.nodeName")
_SHELL_WORDS = re.compile(r"if|then|else|elif|while|until|do|exec|export|local|readonly|env|timeout|\d+s?|[!{]")
# Their --port is someone else's.
_CLIENTS = re.compile(r"echo|printf|curl|wget|grep|psql|pg_isready|mysql\w*|mongo|mongosh|oc|\w*ctl|[\w-]*-cli")
# Variables that refer to each other can double in size at every step.
_LONGEST_VALUE = 4096


class Text(NamedTuple):
    """A stretch of a value in a manifest."""

    holder: Any
    key: Any
    start: int = 0
    end: int | None = None

    @property
    def written(self) -> str:
        return str(self.holder[self.key])[self.start : self.end]


class Setting(NamedTuple):
    name: str  # a flag's has its dashes
    value: str  # with references resolved; one that cannot be stays as it is written
    text: Text | None  # None: the value is not in the manifest
    in_script: bool = False

    @property
    def is_flag(self) -> bool:
        return self.name.startswith("-")

    @property
    def label(self) -> str:
        return f"{'flag' if self.is_flag else 'env'} {self.name}"


class Settings:
    def __init__(self, container: Obj) -> None:
        self.env: dict[str, Setting] = {}
        self.flags: list[Setting] = []
        self._variables: dict[str, Setting] = {}  # env, and what a script assigns
        for entry in entries(container, "env"):
            self._read_env(entry)
        self._read_flags(self._command_line(container), in_script=False)

    def flag(self, name: str) -> Setting | None:
        return next((flag for flag in reversed(self.flags) if flag.name.lstrip("-") == name), None)

    def origins(self, text: Text) -> list[Text]:
        """This text, and those of the variables that it is built from."""
        found, seen = [text], set()
        for current in found:
            for reference in _REFERENCE.finditer(current.written):
                variable = self._variables.get(reference[1] or reference[2] or reference[4])
                if variable and variable.text and variable.name not in seen:
                    seen.add(variable.name)
                    found.append(variable.text)
        return found

    def unexpanded(self, text: Text) -> Iterator[tuple[str, str]]:
        """Each reference in a setting that only a shell would expand, where no shell reads it, and its variable."""
        if not any(flag.in_script and flag.text is text for flag in self.flags):
            for reference in _REFERENCE.finditer(text.written):
                if not reference[1]:
                    yield reference[0], reference[2] or reference[4]

    def _read_env(self, entry: Obj) -> None:
        name = str(entry.get("name"))
        if isinstance(entry.get("value"), str | int):
            setting = Setting(name, self._resolved(str(entry["value"])), Text(entry, "value"))
        elif dig(entry, "valueFrom", "fieldRef", "fieldPath") in _NODE_FIELDS:
            setting = Setting(name, NODE_ADDRESS, None)
        else:
            setting = Setting(name, f"$({name})" if entry.get("valueFrom") else "", None)
        self.env[name] = self._variables[name] = setting

    def _resolved(self, written: str) -> str:
        if "$" not in written or len(written) > _LONGEST_VALUE:
            return written
        value = _REFERENCE.sub(self._value_of, written)
        return value if len(value) <= _LONGEST_VALUE else written

    def _value_of(self, reference: re.Match[str]) -> str:
        variable = self._variables.get(reference[1] or reference[2] or reference[4])
        if reference[3] is not None and not (variable and variable.value):
            return reference[3]
        return variable.value if variable else reference[0]

    def _unquoted(self, text: Text) -> str:
        return self._resolved(text.written.replace('"', "").replace("'", ""))

    def _command_line(self, container: Obj) -> list[Text]:
        """The plain words. Scripts among them are read on the way."""
        words = []
        for holder in (container.get("command"), container.get("args")):
            for position, item in enumerate(holder if isinstance(holder, list) else ()):
                if not isinstance(item, str | int):
                    continue
                if re.match(r"[^-\s]\S*\s|\s", str(item)):
                    self._read_script(Text(holder, position))
                else:
                    words.append(Text(holder, position))
        return words

    def _read_script(self, script: Text) -> None:
        for command in _commands(script):
            program = ""
            for word in command:
                if assigned := _ASSIGNMENT.match(word.written):
                    text = word._replace(start=word.start + assigned.end())
                    self._variables[assigned[1]] = Setting(assigned[1], self._unquoted(text), text)
                elif not _SHELL_WORDS.fullmatch(word.written):
                    program = word.written.rpartition("/")[2]
                    break
            if not _CLIENTS.fullmatch(program):
                self._read_flags(command, in_script=True)

    def _read_flags(self, words: list[Text], in_script: bool) -> None:
        words = [part for word in words for part in self._spliced(word)]
        for word, following in zip(words, [*words[1:], None], strict=False):
            if not (flag := _FLAG.match(word.written)):
                continue
            if flag[2]:
                text = word._replace(start=word.start + flag.end())
            elif following and not _FLAG.match(following.written):
                text = following
            else:
                continue
            self.flags.append(Setting(flag[1], self._unquoted(text), text, in_script))

    def _spliced(self, word: Text) -> list[Text]:
        """A word such as $EXTRA_ARGS stands for the flags in that variable."""
        reference = _REFERENCE.fullmatch(word.written.strip('"'))
        variable = reference and self.env.get(reference[1] or reference[2] or reference[4])
        if variable and variable.text and _FLAG.match((variable.value.split() or [""])[0]):
            return [part for command in _commands(variable.text) for part in command]
        return [word]


def _commands(script: Text) -> Iterator[list[Text]]:
    words: list[Text] = []
    for part in _SCRIPT_PART.finditer(script.written):
        if part["end"]:
            yield words
            words = []
        elif not part["skip"]:
            words.append(Text(script.holder, script.key, part.start(), part.end()))
    yield words
