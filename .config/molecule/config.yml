---
# What the scenarios in molecule/ share. Each has a lab of its own: see tests/lab/__init__.py.
prerun: false
ansible:
  executor:
    backend: ansible-playbook
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory.yml
        - --extra-vars=berth_output_dir=${MOLECULE_EPHEMERAL_DIRECTORY}/out
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
    ANSIBLE_PIPELINING: "true"
    BERTH_LAB: ${MOLECULE_EPHEMERAL_DIRECTORY}/lab
    PATH: ${MOLECULE_PROJECT_DIRECTORY}/molecule/_lab/bin:${PATH}
  playbooks:
    create: ../_lab/create.yml
    destroy: ../_lab/destroy.yml
scenario:
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]
