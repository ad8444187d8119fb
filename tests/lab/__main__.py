"""Start, use and stop a lab from a shell."""

import argparse
import os
import sys
from pathlib import Path

from . import record
from .commands import SYSTEM_ENV, LabError
from .lab import Lab
from .software import install, why_unavailable


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tests.lab", description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)

    def verb(name: str, summary: str) -> argparse.ArgumentParser:
        added = verbs.add_parser(name, help=summary, description=summary)
        default = os.environ.get("BERTH_LAB") or ".lab"
        added.add_argument("--dir", type=Path, default=default, help="the lab's folder (default: $BERTH_LAB, or .lab)")
        return added

    verbs.add_parser("install", help="install the programs that are missing")
    up = verb("up", "start a lab and leave it running").add_mutually_exclusive_group()
    up.add_argument("--nodes", type=int, default=2, help="0 gives the control plane alone (default: 2)")
    up.add_argument("--legacy", action="store_true", help="an API server that stands for OpenShift 3.11")
    verb("down", "stop a lab and remove its folder")
    verb("status", "describe a lab; fail if it is not running")
    verb("restart-api-server", "kill the API server and start it again")
    verb("run", "run a command in the hub, with KUBECONFIG set").add_argument("command", nargs=argparse.REMAINDER)
    node = verb("node", "run a command on a node")
    node.add_argument("node")
    node.add_argument("command", nargs=argparse.REMAINDER)
    firewall = verb("firewall", "start or stop a node's firewall")
    firewall.add_argument("node")
    firewall.add_argument("kind", choices=("firewalld", "iptables", "off"))
    return parser


def _describe(lab: Lab) -> None:
    print(f"kubeconfig: {lab.kubeconfig}\ninventory:  {lab.inventory}")
    for name, address in lab.addresses.items():
        print(f"node:       {name} {address}")


def _command(options: argparse.Namespace) -> list[str]:
    command: list[str] = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        raise LabError("name a command to run")
    return command


def _perform(options: argparse.Namespace) -> None:
    match options.verb:
        case "install":
            print(f"installed: {' '.join(installed)}" if (installed := install()) else "nothing is missing")
        case "up":
            _describe(Lab.start(options.nodes, legacy=options.legacy, directory=options.dir, detach=True))
        case "down":
            if found := record.find(options.dir.resolve()):
                found.destroy()
            record.remove_directory(options.dir.resolve())
        case "status":
            _describe(Lab.attach(options.dir))
        case "restart-api-server":
            Lab.attach(options.dir).restart_api_server()
        case "run":
            lab = Lab.attach(options.dir)
            os.execvpe("nsenter", lab.hub_command(_command(options)), lab.environment())
        case "node":
            os.execvpe("nsenter", Lab.attach(options.dir).node_command(options.node, _command(options)), SYSTEM_ENV)
        case "firewall" if options.kind == "off":
            Lab.attach(options.dir).stop_firewall(options.node)
        case "firewall":
            Lab.attach(options.dir).start_firewall(options.node, options.kind)


def main() -> None:
    options = _parser().parse_args()
    if reason := why_unavailable():
        sys.exit(reason)
    try:
        _perform(options)
    except LabError as error:
        sys.exit("\n".join([*getattr(error, "__notes__", ()), str(error)]))


if __name__ == "__main__":
    main()
