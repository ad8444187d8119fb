"""Sockets from a snapshot or from saved `ss` output, in a plan and in an audit."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.probe_pod import openshift_image
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.reports import parse_report
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.saved import sockets_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.existing import Existing

from tests.unit.hosts.hosts_runs import HEADING, audited, node, of_check, planned, sockets, unseen

NODES = [node("n1.example.com"), node("n2.example.com")]
N1, N2 = (one["metadata"]["name"] for one in NODES)
SQUID = 'users:(("systemd",pid=1,fd=9),("squid",pid=7,fd=3))'
ROW = f"tcp   LISTEN 0      128    0.0.0.0:7100  0.0.0.0:*  {SQUID}\n"
OTHER = "udp   UNCONN 0      0      127.0.0.53%lo:53  0.0.0.0:*\n"


def pod(name, port, on=N1, crashing=False, message=""):
    ended = {"terminated": {"exitCode": 1, "message": message}}
    state = {"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": ended, "restartCount": 4}
    container = {"name": "main", "image": "any", "ports": [{"containerPort": port}] if port else []}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "apps", "uid": f"uid-{name}"},
        "spec": {"hostNetwork": True, "nodeName": on, "containers": [container]},
        "status": {"phase": "Running", "containerStatuses": [{"name": "main", **(state if crashing else {})}]},
    }


def test_a_report_is_saved_whole():
    outgoing = {"role": "outgoing", "peer": "10.0.0.1:443", "other_ports": "40001,40002"}
    saved = sockets(N1, (80, {"address": "::", "v6only": True, "pod_uid": "u"}), (40000, outgoing))
    report = parse_report(N1, saved | {"reserved_ports": [[5, 9]]})
    again = sockets_object(N1, report, "now")
    assert (parse_report(N1, again), again["read_at"]) == (report, "now")


def test_a_plan_sees_saved_sockets_and_says_what_it_did_not_see(tmp_path):
    plan = planned(tmp_path, [*NODES, sockets(N1, (7100, {}), (9000, {}))], web=7100, metrics="auto")
    (error,) = of_check(plan, "port-in-use")
    assert error.cause.endswith(f"on {N1} squid (pid 7) listens on 0.0.0.0:7100 (as of 2026-01-02T03:04:05Z)")
    blind = planned(tmp_path, NODES, web=7100, metrics="auto")
    assert [any(claim.socket.port == 9000 for claim in one.workloads[0].claims) for one in (blind, plan)] == [
        True,
        False,
    ]
    assert unseen(plan) == [
        f"the sockets of {N1} are saved ones, so what has opened since 2026-01-02T03:04:05Z is unknown",
        f"the snapshot has no sockets of {N2}",
    ]


def test_without_sockets_it_tells_how_to_read_them(tmp_path):
    assert "`berth_probe: pod`" in unseen(planned(tmp_path, NODES, web=7100))[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (f"{N1}.ss", HEADING + OTHER + ROW),
        ("ss-n1.txt", ROW),
        ("n1/ss", (HEADING + ROW).replace("\n", "\r\n")),
        ("n1.txt", f"[root@n1 ~]# ss -tulpn\n{HEADING}{OTHER}tcp LISTEN 0 128 *:7100 *:* {SQUID}\n"),
        ("n1-ss.out", f"tcp LISTEN 0 128 :::7100 :::* {SQUID}\n"),
        ("n1.ss", f"{OTHER}tcp LISTEN 0 128 [::ffff:10.0.0.1]:7100 *:* {SQUID}\n"),
        ("raw-ss-tcp", f"node: {N2}\nLISTEN 0 1 0.0.0.0:22 0.0.0.0:*\nnode: {N1}\n{ROW[6:]}"),
        ("all.txt", f"n2 | CHANGED | rc=0 >>\n{HEADING}{OTHER}n1 | CHANGED | rc=0 >>\n{HEADING}{ROW}"),
    ],
)
def test_ss_output_as_people_save_it(tmp_path, name, text):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(text.encode())
    plan = planned(tmp_path, [*NODES, name], web=7100)
    (error,) = (finding for finding in plan.findings if finding.severity == "error")
    assert (error.check, error.nodes, "squid (pid 7)" in error.cause) == ("port-in-use", (N1,), True)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("n1.ss", HEADING + ROW.replace("7100", "http"), "line 2: '0.0.0.0:http' does not end in a port number"),
        ("n1.ss", HEADING + ROW[:39], "line 2: the line is cut short"),
        ("n1.ss", HEADING, "lists no socket"),
        ("n9.ss", ROW, "its name is that of no known node"),
    ],
)
def test_unusable_ss_output_is_named(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    (error,) = of_check(planned(tmp_path, [*NODES, name], web=7200), "input")
    assert (error.severity, words in error.cause) == ("error", True), error.cause


def test_damaged_saved_sockets_are_named(tmp_path):
    (error,) = of_check(planned(tmp_path, [*NODES, sockets(N1, sockets=[{}])], web=7100), "input")
    assert error.cause == f"the sockets of {N1} are not as berth saved them"


def test_ss_output_of_one_protocol_and_of_ipv6_alone(tmp_path):
    (tmp_path / "n1.ss").write_text("LISTEN 0 1 0.0.0.0:22 0.0.0.0:*\nLISTEN 0 1 [::]:7100 [::]:*\n")
    plan = planned(tmp_path, [NODES[0], "n1.ss"], web=7100, gossip="7101/udp")
    assert of_check(plan, "port-in-use") == []
    assert f"the saved sockets of {N1} lack those of UDP" in unseen(plan)


@pytest.mark.parametrize(("crashing", "errors"), [(False, 0), (True, 1)])
def test_ss_shows_no_pods_so_a_port_is_its_claimants_unless_that_crashes(tmp_path, crashing, errors):
    (tmp_path / "n1.ss").write_text(ROW)
    plan = audited(tmp_path, [*NODES, pod("web", 7100, crashing=crashing), "n1.ss"])
    assert [finding.severity for finding in of_check(plan, "port-in-use")] == ["error"] * errors


@pytest.mark.parametrize(
    ("others", "holder", "named"),
    [
        ([], {}, "squid (pid 7) listens"),
        ([], {"role": "outgoing", "peer": "10.0.0.1:443"}, "squid (pid 7) holds it as the source port"),
        ([pod("proxy", None)], {"pod_uid": "uid-proxy"}, "squid (pid 7) in pod uid-proxy of Pod apps/proxy listens"),
    ],
)
def test_a_crash_loop_and_its_cause_are_one_error(tmp_path, others, holder, named):
    plan = audited(tmp_path, [*NODES, pod("web", 7100, crashing=True), *others, sockets(N1, (7100, holder))])
    (error,) = (finding for finding in plan.findings if finding.severity == "error")
    assert error.cause.startswith(f"pod web crash-loops (4 restarts): apps/web needs 7100/TCP, but on {N1} {named}")


def test_a_crash_loop_of_a_program_that_binds_both_families_is_explained_by_a_holder_on_ipv6(tmp_path):
    web = pod("web", None, crashing=True)
    web["spec"]["containers"][0]["args"] = ["--metrics-addr=:7100"]
    (error,) = of_check(audited(tmp_path, [*NODES, web, sockets(N1, (7100, {"address": "::1"}))]), "port-in-use")
    assert error.severity == "error"
    assert "squid (pid 7) listens on [::1]:7100" in error.cause


def test_a_port_that_only_the_termination_message_names(tmp_path):
    web = pod("web", None, crashing=True, message="listen tcp :7100: bind: address already in use")
    (error,) = of_check(audited(tmp_path, [*NODES, web, sockets(N1, (7100, {}))]), "port-in-use")
    assert (error.severity, error.port) == ("error", 7100)


@pytest.mark.parametrize(
    ("held", "severities"),
    [([{"pod_uid": "uid-web"}], []), ([{}], ["warning"]), ([{}, {"pod_uid": "uid-web", "pid": 8}], ["error"])],
)
def test_a_running_pod_and_a_host_process(tmp_path, held, severities):
    plan = audited(tmp_path, [*NODES, pod("web", 7100), sockets(N1, *((7100, one) for one in held))])
    assert [finding.severity for finding in of_check(plan, "port-in-use")] == severities


def test_on_openshift_the_probes_image_is_the_clusters_own():
    tools = {"status": {"tags": [{"tag": "latest", "items": [{"dockerImageReference": "release@sha256:1"}]}]}}
    daemon = {
        "kind": "DaemonSet",
        "metadata": {"name": "node-resolver", "namespace": "openshift-dns"},
        "spec": {"template": {"spec": {"containers": [{"image": "release@sha256:2"}]}}},
    }
    cluster = Existing({"DaemonSet": [daemon]})
    images = [openshift_image(tools, cluster), openshift_image(None, cluster), openshift_image(None, Existing())]
    assert images == ["release@sha256:1", "release@sha256:2", ""]
