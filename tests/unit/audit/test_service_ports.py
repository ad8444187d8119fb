"""`who` and `free` know every way in which a Service takes a port on a node."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.existing import Existing
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.plan import Plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.questions.free_ports import free_ports
from ansible_collections.berth.openshift.plugins.plugin_utils._core.questions.port_users import users_of_port
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site

from tests.unit.placement.support import node


@pytest.mark.parametrize(
    ("spec", "way", "on"),
    [
        ({"ports": [{"port": 80, "nodePort": 7001}]}, "nodePort", ("n1", "n2")),
        ({"healthCheckNodePort": 7001}, "healthCheckNodePort", ("n1", "n2")),
        ({"externalIPs": ["192.0.2.1"], "ports": [{"port": 7001}]}, "externalIPs", ("n1",)),
    ],
)
def test_a_services_port_is_held_and_not_free(spec, way, on):
    nodes = [node(f"n{n}") | {"status": {"addresses": [{"address": f"192.0.2.{n}"}]}} for n in (1, 2)]
    existing = Existing({"Node": nodes, "Service": [new_object("v1", "Service", "shop", "web", spec=spec)]})
    site = Site(read_inventory(Given({}), {}, workloads=False), existing)
    (user,) = users_of_port(7001, site, Plan(), ())
    assert (user.who, user.evidence, site.fleet.names(user.nodes)) == ("Service web/shop", way, on)
    for name in ("n1", "n2"):
        free = free_ports(site.fleet.named([name]), "TCP", site, Plan(), (), (7000, 7002))
        assert free == ([(7000, 7000), (7002, 7002)] if name in on else [(7000, 7002)])
