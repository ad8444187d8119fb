"""Someone with a home folder and one virtual environment, away from the checkout."""

import subprocess

from tests.packaging.environments import activated
from tests.playbook import Run


class User:
    def __init__(self, programs, folder):
        self.programs, self.folder = programs, folder
        self.collection = folder / ".ansible/collections/ansible_collections/berth/openshift"
        own = {"ANSIBLE_HOME": str(folder / ".ansible"), "KUBECONFIG": str(folder / "no-kubeconfig")}
        self._environment = activated(programs) | own | {"ANSIBLE_NOCOLOR": "1"}

    def run(self, program, *arguments, cwd=None, **variables):
        done = subprocess.run(
            [self.programs / program, *arguments],
            cwd=cwd or self.folder,
            env=self._environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1200,
        )
        return Run(done.returncode, done.stdout, self.folder / "berth-out")

    def install(self, source):
        self.run("ansible-galaxy", "collection", "install", source).succeeded()
        return self

    def play(self, playbook, *arguments):
        demo = self.collection / "examples/demo/hosts.yml"
        return self.run("ansible-playbook", "-i", demo, f"berth.openshift.{playbook}", *arguments)
