name: Downloads
on:
  schedule:
    - cron: "17 4 1 * *" # monthly: the hosts are other people's, and HIT alone is 2.9 GB
  workflow_dispatch:
permissions:
  contents: read
jobs:
  download:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        name: [cwru, jnu, uestc, hit, adi]
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
      - name: Download afresh, and check each file's hash
        run: bearingdx data ${{ matrix.name }}
