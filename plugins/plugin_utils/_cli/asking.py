"""`berth who`, `berth why` and `berth free`."""

from __future__ import annotations

import textwrap
from typing import Any

import click

from .._core.model.labels import Selector
from .._core.model.plan import Plan
from .._core.model.sockets import PROTOCOLS
from .._core.model.wording import counted, listed
from .._core.reading import values
from .._runs import asking
from .options import Cluster, Parsed, cluster_options, format_option
from .printing import Answer, columns, finish, working


def _port(text: str) -> tuple[int, str | None]:
    number, _, protocol = text.partition("/")
    return values.port(number), values.protocol(protocol) if protocol else None


def _full_name(name: str, namespace: str | None) -> str:
    parts = (f"{namespace}/{name}" if namespace else name).split("/")
    if len(parts) not in (2, 3) or not all(parts):
        fix = "Write NAMESPACE/NAME or NAMESPACE/KIND/NAME, or give the namespace with -n."
        raise click.UsageError(f"{'/'.join(parts)} is not a name with its namespace. {fix}")
    return "/".join(parts)


@click.command()
@click.argument("port", type=Parsed("port", _port))
@click.option("--node", help="Only on this node.")
@cluster_options
@format_option()
def who(port: tuple[int, str | None], node: str | None, form: str, **options: Any) -> None:
    """Who holds, plans or reserves this port?

    Pod specs and the port registry are always read, the nodes' sockets with --probe, and planned workloads with --vars.

    \b
    Examples:
      berth who 9100
      berth who 53/udp --node worker-2 --probe
    """
    with working("Reading", form):
        plan, users = asking.who(Cluster(**options).workspace(workloads=True), *port, node)
    names = [plan.fleet.names(user.nodes) for user in users]
    rows = [
        (user.state, str(user.socket), user.who, listed(on, 2) or ("none" if plan.fleet else "unknown"), user.evidence)
        for user, on in zip(users, names, strict=True)
    ]
    asked = "/".join(str(part) for part in port if part)
    nobody = f"Nothing that berth can see holds, plans or reserves {asked}{f' on {node}' if node else ''}.\n"
    text = columns([("STATE", "SOCKET", "WHO", "NODES", "KNOWN FROM"), *rows]) if rows else nobody
    data = [
        {"state": user.state, **user.socket._asdict(), "who": user.who, "workload": user.workload or None}
        | {"nodes": list(on), "source": user.evidence}
        for user, on in zip(users, names, strict=True)
    ]
    finish(plan, form, Answer(text + _ranges_with(port[0], plan), {"users": data}))


def _ranges_with(port: int, plan: Plan) -> str:
    ranges = {"a NodePort Service": plan.node_ports, "an outgoing connection": plan.source_ports}
    return "".join(
        f"It is in {low}-{high}, so {taker} may be given it.\n"
        for taker, (low, high) in ranges.items()
        if low <= port <= high
    )


@click.command()
@click.argument("name", metavar="NAMESPACE/NAME")
@click.option("--namespace", "-n", help="As for kubectl; the name is then NAME or KIND/NAME.")
@cluster_options
@format_option()
def why(name: str, namespace: str | None, form: str, **options: Any) -> None:
    """Why is this pod Pending, refused or crash-looping?

    It takes a pod or a workload, and joins its events, the bind error in its log and the port's holder.

    \b
    Examples:
      berth why monitoring/exporter-x7k2p
      berth why -n ingress deployment/router --probe
    """
    name = _full_name(name, namespace)
    with working("Reading", form):
        plan, seen = asking.why(Cluster(**options).workspace(), name)
    finish(plan, form, Answer("\n".join(seen), {"seen": seen}))


@click.command()
@click.option("--selector", "-l", type=Parsed("selector", values.selector), help="The nodes. By default all.")
@click.option("--protocol", type=click.Choice(PROTOCOLS, case_sensitive=False), default="TCP", help="By default TCP.")
@click.option("--range", "within", type=Parsed("range", values.port_range), help="By default 1024-65535.")
@cluster_options
@format_option("text", "json")
def free(selector: Selector | None, protocol: str, within: tuple[int, int] | None, form: str, **options: Any) -> None:
    """Which ports are free on all these nodes?

    It leaves out what is held, planned or reserved, and the ranges of NodePorts and of source ports.

    \b
    Examples:
      berth free --selector node-role.kubernetes.io/infra
      berth free --protocol udp --range 9000-9999 --probe
    """
    with working("Reading", form):
        workspace = Cluster(**options).workspace(workloads=True)
        plan, nodes, ranges = asking.free(workspace, selector or (), protocol, within or (1024, 65535))
    words = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in ranges) or "none"
    lines = textwrap.fill(words, 100, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
    text = f"Free {protocol} ports on {counted(len(nodes), 'node')} ({listed(nodes, 3)}):\n{lines}"
    free_ports = [{"first": first, "last": last, "protocol": protocol} for first, last in ranges]
    finish(plan, form, Answer(text, {"nodes": list(nodes), "free": free_ports}))
