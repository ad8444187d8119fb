"""After any sequence of runs, nothing has changed that the acting inventory did not install or adopt."""

import os
import random
import shutil

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.cluster.ownership_support import Inventory, View, chart, claim

SEEDS = os.environ.get("BERTH_SEEDS", "1 2").split()
STEPS = 30
SHARDS = ("a", "b", "c", "d")


class World:
    """Two inventories, two clusters and a person. Who made an object is known from watching it appear."""

    def __init__(self, views, folder, seed):
        self.views, self.folder, self.random = views, folder, random.Random(seed)
        self.inventories = {name: self.check_out(name, "first") for name in ("blue", "green")}
        self.objects = {view: view.objects() for view in views}
        self.makers = {}  # by UID
        self.homes = {}  # the cluster that each inventory's lock knows
        self.story = []

    def check_out(self, name, place):
        return Inventory(self.views[0].lab, self.folder / f"{name}-{place}", self.views[0].namespace, f"{name}.yml")

    def step(self):
        actions = [self.install, self.uninstall, self.meddle, self.move]
        self.random.choices(actions, weights=(6, 2, 3, 1))[0]()

    def install(self):
        self.run("install", berth_prune=self.chance(0.5), berth_adopt=self.chance(0.15))

    def uninstall(self):
        self.run("uninstall", berth_prune=self.chance(0.5))

    def run(self, playbook, **variables):
        name = self.random.choice(sorted(self.inventories))
        home = self.homes.get(name)
        # Most runs reach the usual cluster, and both inventories prefer the same one.
        view = self.random.choice(self.views) if self.chance(0.35) else home or self.views[0]
        shards = self.random.sample(SHARDS, self.random.randint(1, 2))
        if self.chance(0.4):
            variables |= chart(claim(f"data-{name}", view.namespace))
        if misspelt := self.chance(0.1):
            variables["berth_operator"] = []
        if chosen := self.chance(0.15):
            variables["berth_kubeconfig"] = str(view.lab.kubeconfig)
        self.story.append(f"{name}: {playbook} {shards} on {self.views.index(view)} with {variables}")
        outcome = getattr(self.inventories[name], playbook)(*shards, on=view.lab, **variables)
        is_astray = home not in (None, view) and not chosen
        for each in self.views:
            before, after = self.objects[each], each.objects()
            self.objects[each] = after
            if each is not view or is_astray or outcome.errors:
                assert after == before
            for key, old in before.items():
                if after.get(key) == old:
                    continue
                is_adopted = variables.get("berth_adopt") and key in after and _shard_of(key) in (*shards, "data")
                assert self.makers[old["uid"]] == name or is_adopted, key
                assert key in after or not key.startswith("PersistentVolumeClaim"), key
                if key not in after and key.startswith("Deployment") and (misspelt or not variables["berth_prune"]):
                    assert (playbook, _shard_of(key) in shards) == ("uninstall", True), key
            self.makers |= {obj["uid"]: name for key, obj in after.items() if before.get(key) != obj}
        if playbook == "install" and not outcome.errors:
            assert {f"Deployment {shard}" for shard in shards} <= self.objects[view].keys()
            if variables["berth_adopt"]:
                adopted = (obj for key, obj in self.objects[view].items() if _shard_of(key) in shards)
                self.makers |= {obj["uid"]: name for obj in adopted}
            if not chosen:
                self.homes[name] = view

    def meddle(self):
        """The person backs something up, or makes an object with a name that a shard may want."""
        view = self.random.choice(self.views)
        originals = sorted(key for key in self.objects[view] if key.startswith(("Secret", "Service ")))
        shard = self.random.choice(SHARDS)
        if originals and self.chance(0.7):
            original = self.random.choice(originals)
            view.copy(*original.split(), f"backup{len(self.story)}")
            self.story.append(f"person: copies {original}")
        elif f"Service {shard}" not in self.objects[view]:
            service = new_object("v1", "Service", shard, view.namespace, spec={"ports": [{"port": 1}]})
            view.lab.apply(service)
            self.story.append(f"person: makes Service {shard}")
        self.objects[view] = view.objects()
        self.makers = {obj["uid"]: "person" for obj in self.objects[view].values()} | self.makers

    def move(self):
        """An inventory goes on from another folder, with or without its lock."""
        name = self.random.choice(sorted(self.inventories))
        old, new = self.inventories[name], self.check_out(name, str(len(self.story)))
        if with_lock := self.chance(0.5):
            shutil.copytree(old.folder, new.folder, dirs_exist_ok=True)
        else:
            self.homes.pop(name, None)
        self.inventories[name] = new
        self.story.append(f"{name}: moves {'with' if with_lock else 'without'} its lock")

    def chance(self, probability):
        return self.random.random() < probability


def _shard_of(key):
    return key.split()[1].rpartition(":")[2].partition("-")[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_changes_only_what_is_its_own(ownership_lab, legacy_lab, tmp_path, seed):
    views = [View(lab, f"sequence-{seed}") for lab in (ownership_lab, legacy_lab)]
    for view in views:
        view.lab.apply(new_object("v1", "Namespace", view.namespace))
    world = World(views, tmp_path, int(seed))
    try:
        for _ in range(STEPS):
            world.step()
    finally:
        print(*world.story, sep="\n")
        for view in views:
            view.clear()
    assert {"blue", "green", "person"} <= set(world.makers.values())
