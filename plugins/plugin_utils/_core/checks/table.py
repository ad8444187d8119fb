"""The table of checks. The runs, the waivers, "not checked", the reports and docs/checks.md all follow it."""

from __future__ import annotations

from typing import NamedTuple

from . import (
    certificate,
    cluster,
    dns_policy,
    drift,
    edit,
    needs,
    ownership,
    placement,
    pod_security,
    port_conflict,
    port_ephemeral,
    port_in_use,
    port_mismatch,
    port_node_range,
    port_privileged,
    port_reserved,
    port_service,
    port_undeclared,
    port_unregistered,
    resources,
    rollout,
    route_coverage,
    scc,
    sysctl,
    unusable_input,
)
from .check_input import CheckFunction, RunKind

_PLAN_ONLY: tuple[RunKind, ...] = ("plan",)


class Check(NamedTuple):
    """One row of the table: a check's id, its function, and when it can run."""

    id: str
    function: CheckFunction
    finds: str
    fix: str
    needs: tuple[needs.Prerequisite, ...] = ()
    parts: tuple[needs.Part, ...] = ()  # without one of these it runs, and cannot pass
    runs: tuple[RunKind, ...] = ("plan", "audit")
    waivable: bool = True
    can_pass: bool = True  # false: it also speaks while the cluster is changed, so silence before that proves nothing


CHECKS = (
    Check(
        "input",
        unusable_input.run,
        "a value or file that cannot be used, a pod that the API server would refuse, or an unknown variable or key",
        "Correct the place that it names.",
        waivable=False,
    ),
    Check(
        "edit",
        edit.run,
        "an edit that cannot apply, or that leaves a pod which the API server would refuse",
        "Use the nearest path, or an entry that is there; the finding shows both.",
        runs=_PLAN_ONLY,
    ),
    Check(
        "port-conflict",
        port_conflict.run,
        "two workloads, or two sockets of one, that need the same port on a node",
        "Write the free port that it names, or `auto`; or part them with selectors.",
        parts=(needs.port_holders, needs.port_nodes),
    ),
    Check(
        "port-mismatch",
        port_mismatch.run,
        "env, arguments, declared ports or probes that disagree",
        "Set the port in one place.",
    ),
    Check(
        "port-undeclared",
        port_undeclared.run,
        "a host port that the pod spec does not list, so the scheduler cannot see it",
        "Declare it, or name it in `ports`.",
    ),
    Check(
        "port-unregistered",
        port_unregistered.run,
        "an operator's port that no registry has",
        "Add the entry that it prints to `berth_reserved_ports`.",
    ),
    Check(
        "port-reserved",
        port_reserved.run,
        "a port that the platform or the site holds on those nodes",
        "Move it, or say `registered_as` if it is the owner.",
        parts=(needs.port_nodes,),
    ),
    Check(
        "port-in-use",
        port_in_use.run,
        "a socket on a host that is not the workload's own",
        "Stop the process that it names, or move the port.",
        needs=(needs.host_sockets,),
    ),
    Check(
        "port-ephemeral",
        port_ephemeral.run,
        "a port that an outgoing connection can take first",
        "Move it, or let `install` reserve it.",
    ),
    Check(
        "port-node-range",
        port_node_range.run,
        "a port that a NodePort Service may be given",
        "Move it.",
    ),
    Check(
        "port-service",
        port_service.run,
        "a port that a Service takes on the nodes: a node port, an external IP, or through ServiceLB",
        "Change the Service that it names, or move the port.",
        parts=(needs.port_nodes,),
    ),
    Check(
        "port-privileged",
        port_privileged.run,
        "a port below 1024 that the container's user and capabilities cannot bind",
        "Change the securityContext as it shows, or use a higher port.",
    ),
    Check(
        "sysctl",
        sysctl.run,
        "a `net.*` sysctl in the host's network",
        "Take it out of the pod, and set it on the nodes.",
    ),
    Check(
        "dns-policy",
        dns_policy.run,
        "a pod in the host's network that names a Service and cannot resolve it",
        "Set `dnsPolicy: ClusterFirstWithHostNet`.",
    ),
    Check(
        "placement",
        placement.run,
        "no node, too few nodes, or nodes that a DaemonSet misses",
        "Change the selector, the replicas or the tolerations, as it shows.",
        parts=(needs.pods, needs.controllers, needs.nodes, needs.namespaces),
    ),
    Check(
        "resources",
        resources.run,
        "pods that find no CPU, memory or pod's place on their nodes",
        "Lower the requests, make room, or give the pods a priority.",
        parts=(needs.controllers,),
    ),
    Check(
        "rollout",
        rollout.run,
        "an update whose new pod needs the old pod's port",
        "Set `maxSurge` to 0, or use `Recreate`.",
        parts=(needs.port_holders, needs.controllers, needs.port_nodes),
    ),
    Check(
        "scc",
        scc.run,
        "pods that no usable SCC admits",
        "Change the fields that it names, or grant another SCC.",
        needs=(needs.openshift,),
        parts=(needs.sccs, needs.namespaces),
    ),
    Check(
        "pod-security",
        pod_security.run,
        "pods that their namespace's level refuses",
        "Run the `label` command that it prints.",
        parts=(needs.namespaces,),
    ),
    Check(
        "certificate",
        certificate.run,
        "a certificate that the router cannot load, that browsers refuse, or that soon expires",
        "Renew or replace it.",
    ),
    Check(
        "route-coverage",
        route_coverage.run,
        "routes that no shard serves, or that this change strands",
        "Widen a shard's labels, or label the routes.",
        needs=(needs.routes,),
        parts=(needs.pods,),
    ),
    Check(
        "drift",
        drift.run,
        "a workload of berth's whose port or pod spec someone has changed by hand",
        "Run `install` to undo the change, or write it into the inventory.",
        can_pass=False,
    ),
    Check(
        "ownership",
        ownership.run,
        "an object that is not this inventory's, or a workload that left it",
        "Rename, or set `berth_adopt` or `berth_prune`.",
        runs=_PLAN_ONLY,
        waivable=False,
        can_pass=False,
    ),
    Check(
        "cluster",
        cluster.run,
        "a cluster that cannot be reached or read, or that refuses a request",
        "Correct the kubeconfig, or grant the permission.",
        can_pass=False,
    ),
)

WAIVABLE = {check.id: check.waivable for check in CHECKS}
