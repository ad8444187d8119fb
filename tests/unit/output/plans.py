"""Plans to report on."""

from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import CHECKS
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Finding, Skipped
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.nodes import Fleet, Node
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.plan import Bundle, Plan, Reservation
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.sockets import Claim, Socket
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.workload import EditOutcome, Workload

HOSTILE = (
    '=1+1;@x</script></p><img src=x onerror="document.title=1"><script>document.title=1</script>]]>&\0\ud800\n"\' #'
)

RAN = tuple(check.id for check in CHECKS if check.can_pass)


def claim(name, port, origin="written", address="0.0.0.0", protocol="TCP", **more):
    return Claim(name, Socket(port, protocol, address), origin, f"ports.{name}", **more)


def workload(fleet, name, selector, *claims, **more):
    nodes = fleet.all
    for label in selector.items():
        nodes &= fleet.labelled(*label)
    given = {"kind": "Deployment", "namespace": "default", "manifest": {}, "where": f"entries.{name}"} | more
    return Workload(name=name, claims=claims, nodes=nodes, selector=selector, **given)


def shard(fleet, name, selector, http, https, stats, *claims, env=(), path="healthz/ready", **more):
    variables = [{"name": key, "value": value} for key, value in (("ROUTER_SERVICE_NAME", name), *env)]
    container = {"env": variables, "readinessProbe": {"httpGet": {"path": path}}}
    ports = claim("http", http), claim("https", https), claim("stats", stats, "assigned")
    manifest = {"spec": {"template": {"spec": {"containers": [container]}}}}
    return workload(fleet, name, selector, *ports, *claims, is_router=True, manifest=manifest, **more)


def plan_of(fleet, workloads, **more):
    return Plan(
        tuple(Bundle(one.name, one.where, (), workloads=(one,)) for one in workloads), fleet=fleet, ran=RAN, **more
    )


def small_plan():
    pools = {"n1": "edge", "n2": "edge", "n10": "inner", "m1": "master"}
    fleet = Fleet((Node(name, {"pool": pool}) for name, pool in pools.items()), "inventory")
    edit = EditOutcome("routers[1].edits[0]", "append", "env", "added ROUTE_LABELS to env")
    workloads = [
        shard(fleet, "public", {"pool": "edge"}, 80, 443, 1936, claim("sni", 10444, "assigned", "127.0.0.1")),
        shard(fleet, "side", {"pool": "edge"}, 8080, 443, 1937, edits=(edit,)),
        shard(fleet, "private", {"pool": "inner"}, 80, 443, 1936),
        workload(fleet, "cloud", {"pool": "master"}, claim("api", 8443), claim("gossip", 40000, protocol="UDP")),
    ]
    holder = workload(fleet, "exporter", {}, claim("metrics", 9100, "declared"), where="", replicas=None)
    pair = ("default/public", "default/side")
    findings = (
        Finding("edit", "info", "routers[0].edits[0]", "it has no meaning here", "Nothing to do."),
        Finding(
            "port-conflict",
            "error",
            "routers[1]",
            "443/TCP is taken",
            "Write:\n  ports:\n    - 8443",
            pair,
            ("n1", "n2"),
            443,
        ),
        Finding(
            "port-reserved",
            "warning",
            "operators[0]",
            "the API server may hold 8443",
            "Move it.",
            ("default/cloud",),
            ("m1",),
            8443,
        ),
        Finding(
            "scc",
            "info",
            "operators[0]",
            "no SCC admits it",
            "Grant one.",
            ("default/cloud",),
            waiver="granted by hand",
        ),
        Finding("certificate", "warning", "routers[0]", "the file is on a master", "Run preflight.", unchecked=True),
    )
    return plan_of(
        fleet,
        workloads,
        findings=findings,
        skipped=(Skipped("port-in-use", "plan reads no host"),),
        running=(holder,),
        holders=(holder,),
        reservations=(
            Reservation(8443, 8444, "TCP", "0.0.0.0", "API server", fleet.named(["m1"])),
            Reservation(10250, 10250, "TCP", "0.0.0.0", "kubelet", fleet.all),
        ),
    )


def hostile_plan():
    text = HOSTILE
    fleet = Fleet([Node(text, {text: text}, addresses=(text,)), Node("n1", {})], text)
    odd = Claim(text, Socket(9000, text, text), "written", text)
    edits = (EditOutcome(text, text, text, text),)
    one = shard(fleet, text, {text: text}, 80, 443, 1936, odd, path=text, namespace=text, kind=text, edits=edits)
    return plan_of(
        fleet,
        [one],
        findings=(
            Finding("port-conflict", "error", text, text, f"{text}\n  {text}", (one.key,), (text,), 9000),
            Finding(text, "info", text, text, text, waiver=text),
        ),
        skipped=(Skipped(text, text),),
        reservations=(Reservation(9000, 9000, text, text, text, fleet.all, text),),
        platform=text,
        release=text,
    )


def fleet_plan(nodes, pools, shards, daemon_sets=0):
    fleet = Fleet(Node(f"node-{n}", {"pool": f"p{n % pools}"}) for n in range(nodes))
    workloads = []
    for n in range(shards):
        base = 2000 + n // pools * 5
        hand_off = (claim(name, base + i, "assigned", "127.0.0.1") for i, name in enumerate(("sni", "no-sni"), 3))
        workloads.append(shard(fleet, f"shard-{n}", {"pool": f"p{n % pools}"}, base, base + 1, base + 2, *hand_off))
    workloads += [
        workload(fleet, f"agent-{n}", {}, claim("metrics", 9000 + n), replicas=None) for n in range(daemon_sets)
    ]
    return plan_of(fleet, workloads)
