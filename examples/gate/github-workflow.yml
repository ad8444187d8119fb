# Copy it to .github/workflows/. It needs no access to the cluster: refresh the snapshot where there is some, with
# `berth snapshot --output cluster.yaml`, and commit it.
name: berth
"on": pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: azure/setup-helm@v4
      - uses: azure/setup-kubectl@v4
      - run: pipx install git+https://berth.example/berth.git
      - run: berth check charts/exporter agent/production --snapshot cluster.yaml --vars site.yml --format github
