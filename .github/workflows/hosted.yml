name: Colab and Binder
on:
  schedule:
    - cron: "29 5 * * 1" # both take the newest packages, so they can break with no commit
  pull_request:
    paths: [environment.yml, postBuild, pyproject.toml, maintenance/try_hosted.sh]
  workflow_dispatch:
permissions:
  contents: read
env:
  BEARINGDX_OFFLINE: "1"
jobs:
  colab:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # pip clones the checkout
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: maintenance/try_hosted.sh colab
        env:
          TORCH_INDEX: https://download.pytorch.org/whl/cpu
  binder:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v3
      - run: maintenance/try_hosted.sh binder
