"""A stream of requests to every shard, straight to the nodes and through the load balancer that berth wrote."""

import subprocess
import threading
from collections import Counter
from contextlib import contextmanager, suppress

from tests.lab import wait_for
from tests.lab.network import node_address
from tests.lab.software import system_program
from tests.traffic import ask

PAUSE = 0.05
# A rollout moves on between two attempts, so one round may miss both the old pod and the new.
ROUNDS = 2


def answer(address, port):
    with suppress(OSError):
        return ask(address, port)
    return ""


@contextmanager
def load_balancer(config, ports):
    """Runs HAProxy as its service does, and gives the command that reloads it."""

    def carries_requests():
        return all(answer("127.0.0.1", port) == name for name, port in ports.items())

    process = subprocess.Popen([system_program("haproxy"), "-W", "-db", "-q", "-f", config])
    try:
        wait_for(lambda: process.poll() or carries_requests(), "the load balancer")
        assert process.poll() is None, "the load balancer did not start"
        yield f"/bin/sh -c 'kill -USR2 {process.pid}'"
    finally:
        process.terminate()
        process.wait()


@contextmanager
def stream(nodes, frontends, before, after):
    """`frontends`, `before` and `after` map shards to HTTP ports. Gives counts for each shard.

    `unserved` of `sent`: no node answered as the shard, on its old port or its new one.
    `lost` of `sent_balanced`: the load balancer did not reach the shard.
    """
    counts, ending = {name: Counter() for name in before}, threading.Event()

    def send(name):
        ports = dict.fromkeys((before[name], after.get(name, before[name])))
        places = [(node_address(node), port) for node in nodes for port in ports] * ROUNDS
        while not ending.wait(PAUSE):
            counts[name]["sent"] += 1
            counts[name]["unserved"] += not any(answer(*place) == name for place in places)

    def balance(name):
        while not ending.wait(PAUSE):
            counts[name]["sent_balanced"] += 1
            counts[name]["lost"] += answer("127.0.0.1", frontends[name]) != name

    threads = [threading.Thread(target=work, args=(name,)) for name in before for work in (send, balance)]
    for thread in threads:
        thread.start()
    try:
        yield counts
    finally:
        ending.set()
        for thread in threads:
            thread.join()
