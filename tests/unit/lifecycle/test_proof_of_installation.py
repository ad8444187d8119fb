"""Which inventories a record vouches for, when the lock has led them to its installation."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.installations import (
    lack_of_proof,
    place_of,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.existing import Existing
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.record import Member, Origin, Record


def origin(paths):
    paths = tuple(paths.split())
    name = ",".join(sorted(path.rpartition("/")[2] for path in paths))
    return Origin(name, place_of(paths), "id", is_bound=True, paths=paths)


@pytest.mark.parametrize(
    ("first", "later", "is_proven"),
    [
        ("/site/hosts.yml", "/job/hosts.yml", True),
        ("/site/hosts.yml", "/site/production.yml", True),
        ("/site/prod/hosts.yml", "/site/prod", True),
        ("/site/prod", "/site/prod/hosts.yml", True),
        ("/site/hosts.yml /other/lb.yml", "/job/hosts.yml", True),
        ("/site/hosts.yml", "/job/hosts.yml /other/lb.yml", True),
        ("/site/hosts.yml", "/copy/team.yml", False),
        ("/site/hosts.yml", "/site/copy/team.yml", False),
        ("/site/all.yml /site/prod.yml", "/copy/all.yml /copy/team.yml", False),
    ],
)
def test_the_name_or_the_folder_must_be_the_records(first, later, is_proven):
    members = {("Deployment", "default", "a"): Member("apps/v1", "router/default/a", "uid")}
    cluster = Existing(live=True, records={"id": Record(origin(first).name, origin(first).place, members)})
    assert (lack_of_proof("id", [], cluster, origin(later)) is None) == is_proven
