"""Copy a store's records into the book, with only the weights that their specs ask to keep."""

import shutil
import sys
from pathlib import Path

from bearingdx.experiment import store
from bearingdx.settings import book_root

if __name__ == "__main__":
    results = book_root() / "book" / "results"
    for path in Path(sys.argv[1]).glob("*.json"):
        record = store.read(path)
        commit = record["provenance"]["commit"]
        if not commit or commit.endswith("-dirty"):
            print(f"{path.name} names no clean commit, and is left out.")
            continue
        shutil.copy(path, results)
        if record.get("spec", {}).get("keep_weights"):
            shutil.copy(path.with_suffix(".safetensors"), results)
