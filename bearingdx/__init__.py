"""Vibration fault diagnosis: the package behind the bearingdx book."""

import time
from pathlib import Path

__version__ = "0.1.0"

# A look-up compares these with the files, to notice code that was edited after it was loaded.
IMPORTED_AT = time.time()
FOLDER = Path(__file__).absolute().parent
SOURCES = {path: path.read_bytes() for path in FOLDER.rglob("*.py") if path.is_file()}
