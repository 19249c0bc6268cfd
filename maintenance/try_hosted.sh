#!/usr/bin/env bash
# Take the steps that Colab or Binder would, on the last commit, in a new environment.
#
#   maintenance/try_hosted.sh colab     needs python3; TORCH_INDEX may name PyTorch's CPU index
#   maintenance/try_hosted.sh binder    needs micromamba
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git clone --quiet "$(dirname "$0")/.." "$scratch/repository"
unset PYTHONPATH BEARINGDX_DATA BEARINGDX_STORE
export BEARINGDX_CACHE=$scratch/cache PYTHONNOUSERSITE=1

# A kernel that has PyTorch but not bearingdx runs one chapter, far from the repository.
# The chapter's own first cell must install the package.
colab() {
  cd "$scratch"
  python3 -m venv kernel
  export PATH=$scratch/kernel/bin:$PATH
  torch=$(grep '^torch==' repository/requirements.lock)
  pip install --quiet ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} "$torch"
  pip install --quiet ipykernel nbclient
  python - <<'PYTHON'
import re
from pathlib import Path

import nbformat
from nbclient import execute

chapter = nbformat.read("repository/book/papers/cnn_kan.ipynb", 4)
(cell,) = (cell for cell in chapter.cells if "colab" in cell.metadata.get("tags", []))
address = f'REPOSITORY = "file://localhost{Path("repository").resolve()}"'
cell.source, count = re.subn(r'REPOSITORY = ".*?"', address, cell.source)
assert count == 1, "the Colab cell no longer names the repository"
pretend = """
import importlib.util, sys, types
assert not importlib.util.find_spec("bearingdx")
sys.modules["google.colab"] = types.ModuleType("google.colab")
"""
chapter.cells.insert(0, nbformat.v4.new_code_cell(pretend))
try:
    execute(chapter, timeout=1800, kernel_name="python3")
finally:  # %pip prints its errors, and raises none
    print(*(output.get("text", "") for output in cell.outputs))
print("Colab's steps passed.")
PYTHON
}

# repo2docker makes the environment in the checkout, and then runs postBuild in it.
binder() {
  cd "$scratch/repository"
  micromamba create --quiet --yes --prefix "$scratch/image" --file environment.yml
  micromamba run --prefix "$scratch/image" ./postBuild
  micromamba run --prefix "$scratch/image" jupyter lab --version
  echo "Binder's steps passed."
}

case "${1:-}" in
  colab | binder) "$1" ;;
  *) echo "Usage: $0 colab|binder" >&2 && exit 2 ;;
esac
