PYTHON ?= python3
BIN := .venv/bin
# The core imports no Ansible, so other releases run only the tests of the edge with Ansible, and of the libraries.
WITH_ANSIBLE := $(addprefix tests/playbooks/test_,ansible_versions.py inventories.py limits.py output.py secrets.py which_cluster.py)
WITH_ANSIBLE += $(addprefix tests/unit/,test_ansible_internals.py client reading/test_archives.py edits/test_filters.py)
# ansible.cfg says the same, but Ansible ignores it in a folder that all may write to.
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/collections
export PATH := $(CURDIR)/$(BIN):$(PATH)
# Without compiled files, every run of Ansible in the tests compiles all of Ansible again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-nodes test-molecule test-control-plane test-offline test-packaging test-oldest test-newest
.PHONY: quick lint docs sanity-ignores bench lab lab-down

demo: .venv/.run
	$(BIN)/ansible-playbook -i examples/demo/hosts.yml berth.openshift.plan

# Tests with a cluster spend much of their time waiting, so the parts run side by side. Each starts only the labs
# that it needs, since an idle one costs CPU too. The parts that only compute take the time that is left.
PYTEST := $(BIN)/pytest -p no:cacheprovider --durations 10
PARTS := test-nodes test-molecule test-control-plane test-offline test-packaging test-oldest test-newest

test: .venv/.dev
	-$(BIN)/python -m tests.lab install
	$(MAKE) --jobs 7 --output-sync=target --keep-going $(PARTS)

test-nodes: .venv/.dev
	$(PYTEST) --numprocesses 2 --dist loadfile tests/cluster -m nodes

test-molecule: .venv/.dev
	$(PYTEST) tests/cluster/test_molecule.py

test-control-plane: .venv/.dev
	$(PYTEST) tests/cluster -m "not nodes" --ignore tests/cluster/test_molecule.py

test-offline: .venv/.dev
	nice -n 5 $(PYTEST) --ignore tests/cluster --ignore tests/packaging

test-packaging: .venv/.dev
	nice -n 5 $(PYTEST) tests/packaging

test-oldest test-newest: .venv/.dev
	nice -n 10 $(BIN)/python -m tests.packaging.environments $(@:test-%=%) -q $(WITH_ANSIBLE)

quick: .venv/.dev
	$(BIN)/pytest --numprocesses 2 tests/unit tests/formats

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=plugins $(BIN)/lint-imports
	$(BIN)/ansible-lint --offline --profile production

docs: .venv/.dev
	PYTHONPATH=collections $(BIN)/python -m tests.generated
	PYTHONPATH=collections $(BIN)/python -m tests.manual

sanity-ignores: .venv/.dev
	$(BIN)/python -m tests.packaging.sanity

bench: .venv/.dev
	$(BIN)/python -m benchmarks

lab: .venv/.dev
	$(BIN)/python -m tests.lab status >/dev/null 2>&1 || $(BIN)/python -m tests.lab up
	$(BIN)/python -m tests.lab run ansible-playbook -i .lab/hosts.ini -i molecule/shards/inventory.yml berth.openshift.install

lab-down: .venv/.dev
	$(BIN)/python -m tests.lab down

.venv/.run: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "ansible-core>=2.16" -r requirements.txt
	touch $@

.venv/.dev: .venv/.run requirements-dev.txt requirements-test.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
