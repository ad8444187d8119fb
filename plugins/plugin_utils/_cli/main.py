"""The entry point of `berth`, `kubectl berth` and `oc berth`."""

from __future__ import annotations

import atexit
import gc
import importlib
import sys
from pathlib import Path

import click
from click.shell_completion import get_completion_class

# Each command's module is imported when it is needed, so that `check` does not pay for the others.
_MODULES = {
    **dict.fromkeys(("check", "audit"), "judging"),
    **dict.fromkeys(("who", "why", "free"), "asking"),
    **dict.fromkeys(("discover", "snapshot"), "saving"),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_MODULES, *super().list_commands(ctx)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return super().get_command(ctx, cmd_name)
        command: click.Command = getattr(importlib.import_module(f".{_MODULES[cmd_name]}", __package__), cmd_name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="berth", prog_name="berth")
def berth() -> None:
    """Finds the port conflicts of workloads that share a node, before and after they are deployed.

    The exit status is 0 when clean, 1 for errors found, and 2 for input that cannot be used.
    """


@berth.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a shell's completion script.

    \b
    Examples:
      source <(berth completion bash)
    """
    if script := get_completion_class(shell):
        click.echo(script(berth, {}, "berth", "_BERTH_COMPLETE").source())


def main() -> None:
    # A run is short and makes no cycles to speak of, while the collector would scan a large snapshot again and again.
    gc.disable()
    atexit.register(gc.freeze)  # Python collects once more at exit
    name = Path(sys.argv[0]).stem.replace("-", " ").replace("__main__", "berth")
    berth(_with_plain_probe(sys.argv[1:]), name, complete_var="_BERTH_COMPLETE")


def _with_plain_probe(words: list[str]) -> list[str]:
    """Rewrites `--probe pod` as `--probe`, since the inventory says `berth_probe: pod`."""
    pairs = zip(["", *words], words, strict=False)
    return ["--probe" if word == "--probe=pod" else word for last, word in pairs if (last, word) != ("--probe", "pod")]
