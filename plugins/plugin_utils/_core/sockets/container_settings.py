"""The flags, variables and configuration that a container's process gets, and where each one is written."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

from ..model.objects import Obj, dig, entries, mapping
from ..model.sockets import IN_CONFIG_MAP, NODE_ADDRESS
from .config_files import pairs_in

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
# They start the program that a later word names.
_WRAPPERS = re.compile(r"(?:ba|da|a)?sh|env|exec|tini(?:-static)?|dumb-init|go-runner|catatonit|nice|chroot|host")
FILE = "file:"  # how the name of a key in a configuration file starts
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


class ContainerSetting(NamedTuple):
    """A flag, a variable or a key of a configuration file, with its value."""

    name: str  # a flag's has its dashes
    value: str  # with references resolved; one that cannot be stays as it is written
    text: Text | None  # None: the value is not in the manifest
    in_script: bool = False
    config_map: str = ""  # the one that holds the value

    @property
    def is_flag(self) -> bool:
        return self.name.startswith("-")

    @property
    def label(self) -> str:
        return label_for(self.name) + (IN_CONFIG_MAP + self.config_map if self.config_map else "")


def label_for(name: str) -> str:
    """Names a setting for a message, such as `flag --port` or `env PORT`."""
    kind = "flag" if name.startswith("-") else "key" if name.startswith(FILE) else "env"
    return f"{kind} {name.removeprefix(FILE)}"


def plain_key(key: str) -> str:
    """Normalises a key, since programs take http_port, HTTP-Port and httpPort for one another."""
    return key.removeprefix(FILE).lower().replace("_", "").replace("-", "")


class ContainerSettings:
    """All the settings of one container."""

    def __init__(
        self, container: Obj, pod: Obj | None = None, config_map: Callable[[str], Obj | None] = lambda _: None
    ) -> None:
        """Reads the container's variables and command line.

        `config_map` finds one of the pod's namespace by its name.
        """
        self._container, self._pod, self._config_map = container, pod, config_map
        self.has_command = bool(container.get("command"))
        self.executables: list[str] = []  # without their folders
        self.words: set[str] = set()  # those that are no flags, without folders
        self.switches: dict[str, ContainerSetting] = {}  # flags with no value, by their names without dashes
        self.has_unseen_env = False
        self.first_script_flag: Text | None = None  # of the command that a script ends in by `exec`
        self._has_script = False
        self.env: dict[str, ContainerSetting] = {}
        self.flags: list[ContainerSetting] = []
        self._variables: dict[str, ContainerSetting] = {}  # env, and what a script assigns
        for source in entries(container, "envFrom"):
            self._read_env_from(source)
        for entry in entries(container, "env"):
            self._read_env(entry)
        if container.get("command") or container.get("args"):
            self._read_flags(self._command_line(container), in_script=False)

    @property
    def names(self) -> list[str]:
        """The names of the flags, without dashes, and of the variables."""
        return [*(flag.name.lstrip("-") for flag in self.flags), *self.switches, *self.env]

    @property
    def mount_paths(self) -> list[str]:
        return [str(mount.get("mountPath")) for mount in entries(self._container, "volumeMounts")]

    @property
    def takes_flags(self) -> bool:
        """Tells whether a flag can be added.

        Args would replace the image's own command, and a shell keeps them to itself.
        """
        if self._has_script:
            return self.first_script_flag is not None
        return self.has_command or bool(self._container.get("args"))

    def also_read(self, config_maps: Sequence[str]) -> None:
        """Adds ConfigMaps that the program fetches for itself."""
        if config_maps:
            self._mounted = self._mounted + [({"name": name}, None) for name in config_maps]
            for stale in ("config", "_by_key"):
                vars(self).pop(stale, None)

    def named(self, name: str) -> list[ContainerSetting]:
        """Returns what sets a --flag, a VARIABLE or a file:key. A key may leave out its first parts, and hold a `*`."""
        if name.startswith("-"):
            bare = name.lstrip("-")
            found = [flag for flag in self.flags if flag.name.lstrip("-") == bare]
            return found or ([self.switches[bare]] if bare in self.switches else [])
        if not name.startswith(FILE):
            return [self.env[name]] if name in self.env else []
        pattern = f"*.{plain_key(name)}"
        return [setting for key, setting in self._by_key if fnmatchcase(key, pattern)]

    @cached_property
    def _by_key(self) -> list[tuple[str, ContainerSetting]]:
        return [(f".{plain_key(setting.name)}", setting) for setting in self.config]

    @cached_property
    def config(self) -> list[ContainerSetting]:
        """The keys of the files that the container mounts from ConfigMaps."""
        found = []
        for source, only in self._mounted:
            name = str(source.get("name"))
            paths = {item.get("key"): item.get("path") for item in entries(source, "items")}
            for key, text in mapping(self._config_map(name), "data").items():
                path = paths.get(key) if paths else key
                if path and only in (None, path) and isinstance(text, str):
                    found += [
                        ContainerSetting(
                            FILE + dotted, self._resolved(value.replace("${env:", "${")), None, config_map=name
                        )
                        for dotted, value in pairs_in(str(key), text)
                    ]
        return found

    @property
    def has_unseen_config(self) -> bool:
        """Tells whether its configuration may be in a file that berth was not given."""
        needed = (source for source, _ in self._mounted if not source.get("optional"))
        missing = (self._config_map(str(source.get("name"))) is None for source in needed)
        is_named = any(flag.name.lstrip("-").startswith("conf") or flag.name == "-c" for flag in self.flags)
        return any(missing) or (is_named and not self.config)

    @cached_property
    def _mounted(self) -> list[tuple[Obj, str | None]]:
        """Each mounted ConfigMap, and the one file of it that the mount takes, if it takes only one."""
        volumes = {str(volume.get("name")): volume for volume in entries(self._pod, "volumes")}
        mounts = entries(self._container, "volumeMounts")
        scratch = [mount.get("name") for mount in mounts if "emptyDir" in volumes.get(str(mount.get("name")), ())]
        # A program that writes beside its configuration gets a copy, which an init container puts in an emptyDir.
        for starter in entries(self._pod, "initContainers") if scratch else ():
            if any(mount.get("name") in scratch for mount in entries(starter, "volumeMounts")):
                mounts += [mount for mount in entries(starter, "volumeMounts") if mount not in mounts]
        return [
            (mapping(holder, "configMap"), mount.get("subPath") or None)
            for mount in mounts
            if (volume := volumes.get(str(mount.get("name"))))
            for holder in (volume, *entries(volume, "projected", "sources"))
            if dig(holder, "configMap", "name") not in (None, "kube-root-ca.crt", "openshift-service-ca.crt")
        ]

    def flag(self, name: str) -> ContainerSetting | None:
        """Returns the last flag of this name, or None."""
        return next((flag for flag in reversed(self.flags) if flag.name.lstrip("-") == name), None)

    def origins(self, text: Text) -> list[Text]:
        """Returns this text, and those of the variables that it is built from."""
        found, seen = [text], set()
        for current in found:
            for reference in _REFERENCE.finditer(current.written):
                variable = self._variables.get(reference[1] or reference[2] or reference[4])
                if variable and variable.text and variable.name not in seen:
                    seen.add(variable.name)
                    found.append(variable.text)
        return found

    def unexpanded(self, text: Text) -> Iterator[tuple[str, str]]:
        """Yields each reference that only a shell would expand, with its variable, where no shell reads the text."""
        if not any(flag.in_script and flag.text is text for flag in self.flags):
            for reference in _REFERENCE.finditer(text.written):
                if not reference[1]:
                    yield reference[0], reference[2] or reference[4]

    def _read_env_from(self, source: Obj) -> None:
        reference = mapping(source, "configMapRef")
        found = self._config_map(str(reference.get("name"))) if reference else None
        self.has_unseen_env |= found is None and not (reference or mapping(source, "secretRef")).get("optional")
        for key, value in mapping(found, "data").items():
            name = f"{source.get('prefix') or ''}{key}"
            self.env[name] = self._variables[name] = ContainerSetting(
                name, str(value), None, config_map=str(reference["name"])
            )

    def _read_env(self, entry: Obj) -> None:
        name = str(entry.get("name"))
        value = entry.get("value")
        if isinstance(value, (str, int)):
            setting = ContainerSetting(name, self._resolved(str(value)), Text(entry, "value"))
        elif dig(entry, "valueFrom", "fieldRef", "fieldPath") in _NODE_FIELDS:
            setting = ContainerSetting(name, NODE_ADDRESS, None)
        elif (reference := mapping(entry, "valueFrom", "configMapKeyRef")) and (
            found := self._config_map(str(reference.get("name")))
        ) is not None:
            value = mapping(found, "data").get(str(reference.get("key")), "")
            setting = ContainerSetting(name, str(value), None, config_map=str(reference["name"]))
        else:
            setting = ContainerSetting(name, f"$({name})" if entry.get("valueFrom") else "", None)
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
        """Returns the plain words of the command and its args. Scripts among them are read on the way."""
        words = []
        for holder in (container.get("command"), container.get("args")):
            for position, item in enumerate(holder if isinstance(holder, list) else ()):
                if not isinstance(item, str | int):
                    continue
                if re.match(r"[^-\s]\S*\s|\s", str(item)):
                    self._read_script(Text(holder, position))
                else:
                    words.append(Text(holder, position))
        self._note_executable(words)
        return words

    def _note_executable(self, words: Sequence[Text]) -> None:
        for word in words:
            name = word.written.strip("\"'").rpartition("/")[2].removesuffix(".exe")
            if not (word.written.startswith("-") or "=" in word.written or _WRAPPERS.fullmatch(name)):
                self.executables.append(name)
                return
            if word.written.startswith("--") and word is words[0]:
                return  # the arguments of the image's own command

    def _read_script(self, script: Text) -> None:
        self._has_script = True
        for command in _commands(script):
            program = ""
            for position, word in enumerate(command):
                if assigned := _ASSIGNMENT.match(word.written):
                    text = word._replace(start=word.start + assigned.end())
                    self._variables[assigned[1]] = ContainerSetting(assigned[1], self._unquoted(text), text)
                elif not _SHELL_WORDS.fullmatch(word.written):
                    program = word.written.rpartition("/")[2]
                    self._note_executable(command[position:])
                    break
            if not _CLIENTS.fullmatch(program):
                self._read_flags(command, in_script=True)
            if command and command[0].written == "exec":
                flags = (word for word in command if word.written.startswith("-") and _FLAG.match(word.written))
                self.first_script_flag = next(flags, None)

    def _read_flags(self, words: list[Text], in_script: bool) -> None:
        words = [part for word in words for part in self._spliced(word)]
        for word, following in zip(words, [*words[1:], None], strict=False):
            if not (flag := _FLAG.match(word.written)):
                self.words.add(word.written.strip("\"'").rpartition("/")[2])
                continue
            if flag[2]:
                text = word._replace(start=word.start + flag.end())
            elif following and not _FLAG.match(following.written):
                text = following
            else:
                self.switches[flag[1].lstrip("-")] = ContainerSetting(flag[1], "true", None, in_script)
                continue
            self.flags.append(ContainerSetting(flag[1], self._unquoted(text), text, in_script))

    def _spliced(self, word: Text) -> list[Text]:
        """Expands a word such as $EXTRA_ARGS into the flags in that variable."""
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
