"""node-config/, for nodes that the cluster configures."""

import yaml

from tests.unit.hosts.hosts_runs import node, of_check, planned, sockets

NODES = [node("w1", "worker", "worker"), node("w2", "worker", "worker"), node("i1", "infra", "worker", "infra")]


def written(folder):
    return {path.name: path.read_text() for path in folder.glob("out/node-config/*")}


def test_a_port_among_the_source_ports_gets_both_ways_to_reserve_it_in_each_pool(tmp_path):
    read = [sockets("w1", reserved_ports=[[40000, 40001]]), sockets("w2")]
    plan = planned(tmp_path, [*NODES, *read], web=49500, local="127.0.0.1:49501", metrics=9100)
    fix = of_check(plan, "port-ephemeral")[0].fix
    assert "node-config/machineconfig-infra.yaml and node-config/machineconfig-worker.yaml" in fix
    assert "sysctl.d" not in fix

    files = written(tmp_path)
    config = yaml.safe_load(files["machineconfig-worker.yaml"])
    assert config["metadata"]["labels"] == {"machineconfiguration.openshift.io/role": "worker"}
    assert (
        "ip_local_reserved_ports=49500-49501$${now:+,$$now}"
        in config["spec"]["config"]["systemd"]["units"][0]["contents"]
    )
    assert "REBOOTS" in files["machineconfig-worker.yaml"]

    worker, infra = (yaml.safe_load(files[f"tuned-{pool}.yaml"])["spec"] for pool in ("worker", "infra"))
    assert worker["profile"][0]["data"].endswith(
        "include=openshift-node\n[sysctl]\nnet.ipv4.ip_local_reserved_ports=40000-40001,49500-49501\n"
    )
    # i1 has the role `worker` too, and must keep its own profile.
    assert [match["value"] for match in worker["recommend"][0]["match"]] == ["w1", "w2"]
    assert infra["recommend"][0]["match"] == [{"label": "node-role.kubernetes.io/infra"}]
    assert "include=openshift-control-plane" in infra["profile"][0]["data"]
    assert "DISPLACE" in files["tuned-worker.yaml"]
    assert ["not every node was read" in files[f"tuned-{pool}.yaml"] for pool in ("worker", "infra")] == [False, True]

    entries = yaml.safe_load(files["commatrix.yaml"])["Ports"]
    assert [(e["nodeGroup"], e["port"]) for e in entries] == [
        (g, p) for g in ("infra", "worker") for p in (9100, 49500)
    ]


def test_a_reserved_port_stays_in_the_files_and_one_that_moved_leaves_them(tmp_path):
    applied = [NODES[0], sockets("w1", reserved_ports=[[49500, 49500]])]
    assert of_check(planned(tmp_path, applied, web=49500), "port-ephemeral") == []
    before = written(tmp_path)
    assert "49500" in before["machineconfig-worker.yaml"]
    planned(tmp_path, applied, web="not a port")
    assert written(tmp_path) == before
    (tmp_path / "out/node-config/mine.yaml").write_text(before["tuned-worker.yaml"])
    planned(tmp_path, applied, web=9100)
    assert written(tmp_path).keys() == {"commatrix.yaml", "mine.yaml"}


def test_other_nodes_get_no_files(tmp_path):
    (finding,) = of_check(planned(tmp_path, [node("plain")], web=49500), "port-ephemeral")
    assert ("/etc/sysctl.d" in finding.fix, written(tmp_path)) == (True, {})
