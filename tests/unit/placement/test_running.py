from tests.unit.placement.support import Cluster, app, nodes, pods_of, runs, static_pods


def summary(cluster):
    names = cluster.fleet.names
    return [(one.kind, one.name, one.replicas, names(one.running_on), names(one.nodes)) for one in cluster.running]


def test_pods_fold_into_their_workload_with_or_without_its_object():
    web = app("web", 2, [80])
    expected = [("Deployment", "web", 2, ("n1", "n2"), ("n1", "n2", "n3"))]
    assert summary(Cluster(*nodes(3), *runs(web, "n1", "n2"))) == expected
    assert summary(Cluster(*nodes(3), *pods_of(web, "n1", "n2"))) == expected


def test_static_pods_are_one_workload_that_stays_where_it_is():
    cluster = Cluster(*nodes(3), *static_pods(app("etcd", ports=[2379]), "n1", "n2"))
    assert summary(cluster) == [("Pod", "etcd", 2, ("n1", "n2"), ("n1", "n2"))]


def test_finished_pods_and_those_off_the_host_hold_nothing():
    (done,) = pods_of(app("done", ports=[80]), "n1")
    done["status"]["phase"] = "Succeeded"
    assert Cluster(*nodes(1), done, *runs(app("inner", ports=[80], hostNetwork=False), "n1")).running == []


def test_a_port_that_only_an_old_pod_has_is_still_held():
    cluster = Cluster(*nodes(2), *runs(app("web", 2, [81]), "n2"), *pods_of(app("web", 2, [80]), "n1", revision="old"))
    (web,) = cluster.running
    assert [claim.socket.port for claim in web.claims] == [81, 80]
    assert web.pod_uids == {"web@n1", "web@n2"}
