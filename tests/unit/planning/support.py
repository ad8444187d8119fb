"""Plans from variables, without Ansible."""

from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import WAIVABLE
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.nodes import Host
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.planner import make_plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site

ENV = "spec.template.spec.containers[0].env"
PORTS = "spec.template.spec.containers[0].ports"
INFRA = {"node-role.kubernetes.io/infra": "true"}


class Outcome:
    def __init__(self, planned):
        self.plan, self.lock = planned.plan, planned.assigned
        self.ports = {w.name: {claim.name: claim.socket.port for claim in w.claims} for w in self.plan.workloads}

    def findings(self, check=None, severity=None):
        return [f for f in self.plan.findings if check in (None, f.check) and severity in (None, f.severity)]

    @property
    def problems(self):
        return [(f.check, f.severity, f.message) for f in self.plan.findings if f.severity != "info"]

    def clean(self):
        assert not self.findings(severity="error"), self.problems
        return self

    def object(self, kind, name=None):
        (found,) = (o for o in self.plan.objects if o["kind"] == kind and name in (None, o["metadata"]["name"]))
        return found

    def workload(self, name):
        return next(workload for workload in self.plan.workloads if workload.name == name)

    def container(self, name):
        return self.workload(name).pod["containers"][0]

    def env(self, name):
        entries = self.container(name)["env"]
        assert len({entry["name"] for entry in entries}) == len(entries)
        return {entry["name"]: entry.get("value") for entry in entries}


def plan(routers=None, nodes=1, *, lock=None, secrets=(), **variables):
    """`nodes` is a number of infra nodes, or the labels of each node by name."""
    labels = {f"n{number + 1}": INFRA for number in range(nodes)} if isinstance(nodes, int) else nodes
    hosts = [Host(name, frozenset({"nodes"}), {"openshift_node_labels": own}) for name, own in labels.items()]
    if routers is not None:
        variables["openshift_hosted_routers"] = routers
    wanted = read_inventory(Given(variables, hosts, secrets=frozenset(secrets)), WAIVABLE)
    return Outcome(make_plan(wanted, Site(wanted), lock or {}))


def operator(name, **keys):
    return {
        "name": name,
        "namespace": "default",
        "image": f"registry.example.com/{name}:1",
        "host_network": True,
        **keys,
    }


def set_env(name, value, **keys):
    return {"action": "update", "key": ENV, "value": {"name": name, "value": value}, **keys}
