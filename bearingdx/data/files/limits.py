"""What is too large to read. A file past a limit is refused before its samples are loaded."""

import numpy as np

from bearingdx.errors import UserError

MAX_BYTES = 2 * 10**9
MAX_MEMORY = 10 * 10**9
MAX_CHANNELS = 512
LARGE_BYTES = 10**7
BUFFERED_SIZE = 256  # OpenBLAS multiplies smaller matrices with no buffer

# The bytes of memory that reading takes at its peak, roughly.
PER_SAMPLE = 16  # of a binary format
PER_NUMBER = 45  # in a table of text
PER_WORD = 180  # likewise; also for each number of a column that has words, or of a long row
PER_TIME_STAMP = 550  # likewise
PER_WORKBOOK_BYTE = 10  # unpacked
PER_INSTRUMENT_BYTE = 25  # of an LVM file, which takes 18 to 29; and of UFF, which takes far less


def check_size(n_bytes: float) -> None:
    """Refuse a file, or what it unpacks to, past the size limit."""
    if n_bytes > MAX_BYTES:
        raise UserError(
            f"it holds {n_bytes / 1e9:.1f} GB, and the limit is {MAX_BYTES / 1e9:g} GB. "
            "Export a shorter stretch or fewer channels."
        )


def check_memory(n_bytes: float) -> None:
    """Refuse a file that would take this much memory to read, if that is past the limit."""
    if n_bytes > MAX_MEMORY:
        raise UserError(
            f"reading it would take about {n_bytes / 1e9:.0f} GB of memory, and the limit is "
            f"{MAX_MEMORY / 1e9:g} GB. Export a shorter stretch or fewer channels, or use WAV."
        )


def prepare_for(n_bytes: float) -> None:
    """Start the linear algebra libraries before a large file fills the memory.

    If OpenBLAS finds no room for its buffers it raises nothing, but tries again for ever, or exits.
    """
    if n_bytes > LARGE_BYTES:
        import scipy.linalg

        square = np.ones((BUFFERED_SIZE, BUFFERED_SIZE))
        scipy.linalg.blas.dgemm(1, square, square @ square)  # NumPy and SciPy have a copy each


def check_width(n_channels: int) -> None:
    """Refuse a matrix that is too large both ways to be channels of one recording."""
    if n_channels > MAX_CHANNELS:
        raise UserError(
            f"it holds over {MAX_CHANNELS} rows and columns, which is not one recording. "
            "Save one channel per column."
        )
