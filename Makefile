PYTHON ?= python3
BIN := .venv/bin
# The core imports no Ansible, so its tests gain nothing from another release of it.
WITH_ANSIBLE = tests/playbooks $(shell grep -rlE --include='test_*.py' 'from ansible[. ]|run_playbook|plugins\.(filter|lookup)|\._ansible' tests/unit tests/formats)
# ansible.cfg says the same, but Ansible ignores it in a folder that all may write to.
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/collections
export PATH := $(CURDIR)/$(BIN):$(PATH)
# Without compiled files, every run of Ansible in the tests compiles all of Ansible again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-checkout test-packaging test-versions quick lint docs sanity-ignores bench lab lab-down

demo: .venv/.run
	$(BIN)/ansible-playbook -i examples/demo/hosts.yml berth.openshift.plan

test: test-checkout test-packaging test-versions

test-checkout: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --durations 10 --ignore tests/packaging

# With `make --jobs 2 test`, these two get the time that the cluster tests spend waiting.
test-packaging: .venv/.dev
	nice -n 19 $(BIN)/pytest -p no:cacheprovider tests/packaging

test-versions: .venv/.dev
	nice -n 19 $(BIN)/python -m tests.packaging.environments oldest -q $(WITH_ANSIBLE)
	nice -n 19 $(BIN)/python -m tests.packaging.environments newest -q $(WITH_ANSIBLE)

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
