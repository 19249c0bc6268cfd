"""What a process of the book's tools does first, so that it starts and ends sooner."""

import atexit
import gc
import sys

OBJECTS_BETWEEN_COLLECTIONS = 100_000
STATEMENT = f"__import__({__name__!r}, fromlist=['hurry']).hurry()"  # it leaves no name behind


def hurry() -> None:
    """Only for a process that is ours: a command, a chapter's kernel, or Sphinx."""
    # Imports make a million objects that live to the end, and each collection would visit them.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # jsonschema does without this check of IRIs, which no notebook needs and which is slow to load.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
