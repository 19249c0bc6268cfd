name: Set up bearingdx
description: Python, and the .venv of pinned versions that the Makefile builds, on the PATH.
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        cache: pip
        cache-dependency-path: requirements.lock
    - shell: bash
      run: |
        make setup TORCH_BUILD=cpu
        echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
