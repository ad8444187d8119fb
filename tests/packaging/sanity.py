"""ansible-test's sanity tests. `python -m tests.packaging.sanity` runs them and writes tests/sanity/ignore-*.txt."""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from uv import find_uv_bin

from tests.packaging.environments import CACHE, NEWEST_CORE, OLDEST_CORE, RECIPES, cached
from tests.packaging.user import User
from tests.playbook import ROOT

# Only these may stand in an ignore file. Anything else that ansible-test finds is a fault to fix.
WAIVED = {
    "validate-modules:missing-gplv3-license": "berth is licensed under Apache-2.0",
    "pylint:disallowed-name": "_ names an unused value",
    "pylint:unidiomatic-typecheck": "the exact type is meant: a bool is no int, and tagged text is no plain text",
    "pylint:modified-iterating-list": "the list is a queue",
    "pylint:useless-import-alias": "mypy takes this form for a re-export",
    "pylint:invalid-field-call": "a helper that makes the fields of a dataclass",
    "pylint:ansible-bad-function": "this code also runs with no AnsibleModule",
    "pylint:stop-iteration-return": "next() of a collection that is never empty",
    "pylint:simplify-boolean-expression": "pylint misjudges the value of a call",
    "replace-urlopen": "a method of urllib3's connection pool, not urllib's function",
    "yamllint:multiple-yaml-documents": "Kubernetes manifests, which Ansible does not load",
}
# The first minor release of ansible-core 2 that has a rule, where it is not the oldest that berth supports.
SINCE = {"pylint:unidiomatic-typecheck": 17, "pylint:ansible-bad-function": 21}
_IN_THE_OLDEST = {"yamllint:multiple-yaml-documents": "yamllint:unparsable-with-libyaml"}


def run(user, python, *arguments):
    (user.collection / "tests").mkdir(exist_ok=True)
    shutil.copy(ROOT / "tests/config.yml", user.collection / "tests")
    runner = ROOT / "tests/packaging/sanity_runner.py"
    words = runner, find_uv_bin(), "sanity", "--local", "--python", python, *arguments
    return user.run("python", *words, cwd=user.collection, SANITY_HOME=str(CACHE / "sanity"))


def violations(output):
    """Each file with the rule that it breaks."""
    for test, report in re.findall(r'^Running sanity test "([\w-]+)"(.*?)(?=^Running sanity|\Z)', output, re.M | re.S):
        for path, code in re.findall(r"^ERROR: (\S+?):\d+:\d+: (?:([\w-]+): )?", report, re.M):
            yield path, f"{test}:{code}" if code else test


def ignore_files(found):
    found = sorted(set(map(tuple, found)))
    oldest, newest = (int(release.partition(".")[2]) for release in (OLDEST_CORE, NEWEST_CORE))
    return {
        f"ignore-2.{minor}.txt": "".join(
            f"{path} {_IN_THE_OLDEST.get(rule, rule) if minor == oldest else rule} # {WAIVED[rule]}\n"
            for path, rule in found
            if minor >= SINCE.get(rule, oldest)
        )
        for minor in range(oldest, newest + 1)
    }


def main():
    with tempfile.TemporaryDirectory() as home:
        output = run(User(cached("publishing"), Path(home)).install(ROOT), RECIPES["publishing"].python).output
    if 'Running sanity test "yamllint"' not in output:
        sys.exit(output)
    found = set(violations(output))
    for name, text in ignore_files(entry for entry in found if entry[1] in WAIVED).items():
        (ROOT / "tests/sanity" / name).write_text(text)
    faults = [
        line for line in output.splitlines() if line.startswith("ERROR: ") and not line.startswith("ERROR: Found")
    ]
    codes = [rule.rpartition(":")[2].removeprefix("replace-") for rule in WAIVED]
    sys.exit("\n".join(line for line in faults if not any(code in line for code in codes)) or None)


if __name__ == "__main__":
    main()
