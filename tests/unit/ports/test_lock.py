"""One lock for several inventories, and the clusters that it binds them to."""

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster import records
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Refusal
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.record import Member, Record
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ports.binding import require_own_cluster
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ports.lock import Binding, lock_from
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site
from ansible_collections.berth.openshift.plugins.plugin_utils._runs.workspace import Workspace

PROD, STAGE = (Binding(name, f"https://{name}:6443", "", "") for name in ("prod", "stage"))


def open_workspace(folder, file, *names, **given):
    (folder / file).touch()
    variables = {
        "berth_output_dir": str(folder / "out"),
        "openshift_hosted_routers": [{"name": name, "ports": "auto"} for name in names],
    }
    return Workspace(Given(variables, **given), [folder / file], check_mode=False)


def plan(*arguments, **given):
    return save(open_workspace(*arguments, **given))


def save(workspace):
    """The HTTP port of each shard."""
    planned = workspace.plan(Site(workspace.wanted))
    assert not workspace.save(planned)[0].failed
    return {key.removeprefix("default/"): ports["http"] for key, ports in planned.assigned.items()}


@pytest.mark.parametrize(
    ("file", "given"), [("two.yml", {}), ("one.yml", {"name": "In AWX"}), ("one.yml", {"part": "stage"})]
)
def test_inventories_in_one_folder_keep_their_ports(tmp_path, file, given):
    plan(tmp_path, "one.yml", "b")
    first = plan(tmp_path, "one.yml", "a", "b")
    assert first == {"a": 8080, "b": 80}
    plan(tmp_path, file, "c", **given)
    second = plan(tmp_path, file, "b", "c", **given)
    assert second == {"b": 8080, "c": 80}
    assert (plan(tmp_path, "one.yml", "a", "b"), plan(tmp_path, file, "b", "c", **given)) == (first, second)


def test_two_runs_at_once_both_reach_the_lock(tmp_path):
    for workspace in [open_workspace(tmp_path, f"{name}.yml", name) for name in ("a", "b")]:
        save(workspace)
    lock = lock_from(yaml.safe_load((tmp_path / "out/ports.lock.yml").read_text()), "")
    assert [list(entry.ports) for entry in lock.entries.values()] == [["default/a"], ["default/b"]]


def test_a_lock_that_names_no_inventory_loses_no_port(tmp_path):
    (tmp_path / "out").mkdir()
    ports = {"default/a": {"http": 8080}, "default/b": {"http": 80}}
    (tmp_path / "out/ports.lock.yml").write_text(yaml.safe_dump({"format": 1, "ports": ports}))
    plan(tmp_path, "two.yml", "c")
    assert plan(tmp_path, "one.yml", "a", "b") == {"a": 8080, "b": 80}


def test_a_renamed_inventory_takes_its_entry_along(tmp_path):
    plan(tmp_path, "one.yml", "b")
    (tmp_path / "one.yml").unlink()
    plan(tmp_path, "unrelated.yml", "x")
    assert plan(tmp_path, "two.yml", "a", "b") == {"a": 8080, "b": 80}
    lock = lock_from(yaml.safe_load((tmp_path / "out/ports.lock.yml").read_text()), "")
    assert list(lock.entries) == ["../two.yml", "../unrelated.yml"]


@pytest.mark.parametrize(
    ("keys", "place"),
    [
        ({"clusters": [{}]}, "clusters"),
        ({"clusters": "prod"}, "clusters"),
        ({"others": {"x": {"ports": {"default/a": {"http": "eighty"}}}}}, "others.x.ports.default/a"),
    ],
)
def test_a_fault_in_the_lock_is_named(keys, place):
    with pytest.raises(Refusal, match=f"lock.yml, {place}: "):
        lock_from({"format": 1, **keys}, "lock.yml")


def by(cluster, context):
    return cluster._replace(chosen_by=f"context {context}")


@pytest.mark.parametrize(
    ("here", "bound", "pinned", "is_accepted"),
    [
        (PROD, [], None, True),
        (PROD._replace(server="https://tunnel"), [PROD], None, True),
        (PROD._replace(id="rebuilt"), [PROD], None, False),
        (PROD._replace(id=""), [PROD], None, True),
        (PROD, [by(STAGE, "stage")], None, False),
        (by(PROD, "prod"), [by(STAGE, "stage")], None, True),
        (by(PROD, "admin"), [by(STAGE, "admin")], None, False),
        (PROD, [STAGE, by(PROD, "prod")], None, False),
        (PROD, [STAGE], "https://prod:6443/", True),
        (by(PROD, "prod"), [], "stage", False),
    ],
)
def test_which_cluster_a_run_may_reach(here, bound, pinned, is_accepted):
    if is_accepted:
        require_own_cluster(here, bound, pinned)
    else:
        with pytest.raises(Refusal, match=f"leads to the cluster {here.id} at {here.server}"):
            require_own_cluster(here, bound, pinned)


@pytest.mark.parametrize("size", [3, 10_000])
def test_a_record_of_any_size_fits_a_config_map(size):
    members = {("Secret", "ns", f"s{n}"): Member("v1", "operator/x", f"{n:036}") for n in range(size)}
    record = Record("hosts.yml", "0123", members, ("n1",), version="None")
    holder = records.holder_of("ours", record)
    assert len(str(holder)) < 2**20
    assert records.record_from(holder) == record


@pytest.mark.parametrize(("text", "words"), [('{"format": 2}', "has format 2"), ("[", "damaged"), ("[]", "damaged")])
def test_a_record_that_cannot_be_read_says_why(text, words):
    assert words in records.record_from(records.holder_of("ours", Record()) | {"data": {"record.json": text}}).fault
