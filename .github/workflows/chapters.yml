name: Chapters
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      notebooks: ${{ steps.find.outputs.notebooks }}
    steps:
      - uses: actions/checkout@v6
      - id: find
        run: echo "notebooks=$(git ls-files 'book/*.ipynb' | jq -Rnc '[inputs]')" >> "$GITHUB_OUTPUT"
  papermill:
    needs: list
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        notebook: ${{ fromJSON(needs.list.outputs.notebooks) }}
    env:
      BEARINGDX_OFFLINE: "1"
      NOTEBOOK: ${{ matrix.notebook }}
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
      - name: Train at the smoke profile
        run: papermill "$NOTEBOOK" smoke.ipynb -p profile smoke -p retrain True
      - name: Run from the stored records
        run: papermill "$NOTEBOOK" book.ipynb
