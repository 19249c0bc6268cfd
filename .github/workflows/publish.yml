name: Publish
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
concurrency:
  group: pages
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      BEARINGDX_DATA: /tmp/bearingdx-data
      BEARINGDX_REQUIRE_DATA: "1" # a figure that would fall back to simulation fails the build
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/setup
      - name: Fetch the real recordings
        run: for name in cwru jnu_faults uestc; do bearingdx data "$name"; done
      - run: bearingdx book
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
