"""One column of a file, before it is known to be a signal or a clock."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bearingdx.errors import UserError

MAX_BYTES = 2 * 10**9
MAX_CHANNELS = 512


def _at_sample(index: int) -> str:
    return f"sample {index}"


@dataclass(eq=False)
class Channel:
    """Values under a name, with what the file says of their timing."""

    name: str
    values: NDArray[np.float64]
    rates: tuple[float, ...] = ()  # in Hz; a file may state several, and they may disagree
    clocks: tuple["Channel", ...] = ()  # time or index columns, the nearest first
    unit: str = ""  # where the file keeps it apart from the name
    is_waveform: bool = False  # stored with a step of its own, so a ramp is still a signal
    refusal: str = ""  # why it is no time signal, if it is none
    place: Callable[[int], str] = _at_sample
    cells: NDArray[np.object_] | None = None  # as written, where some were not numbers

    @property
    def label(self) -> str:
        """The name with the unit."""
        return f"{self.name} ({self.unit})" if self.unit else self.name

    def varies(self) -> bool:
        """Whether it holds two different numbers."""
        x = self.values
        return len(x) > 1 and bool(np.fmin.reduce(x) < np.fmax.reduce(x))

    def check_finite(self) -> None:
        """Refuse the first value that is missing or is not a number, and say where it is."""
        bad = np.flatnonzero(~np.isfinite(self.values))
        if not bad.size:
            return
        cell = (self.values if self.cells is None else self.cells)[bad[0]]
        if isinstance(cell, str):
            found = f"holds {cell[:40]!r}, not a number,"
        else:
            found = "is infinite" if np.isinf(cell) else "is empty or NaN"
        raise UserError(
            f"{self.name!r} {found} at {self.place(int(bad[0]))} ({bad.size:,} such in all). "
            "Correct it, or keep only an unbroken stretch of the recording."
        )


def gathered(parts: dict[str, list[Channel]]) -> list[Channel]:
    """The channels of a file's sheets, groups or segments, named by part if there are several."""
    if len(parts) > 1:
        for part, channels in parts.items():
            for channel in channels:
                channel.name = f"{part}/{channel.name}"
    return [channel for channels in parts.values() for channel in channels]


def filled_length(present: NDArray[np.bool_]) -> int:
    """The length up to the last value that is present."""
    return len(present) - int(np.argmax(present[::-1])) if present.any() else 0


def check_size(n_bytes: float) -> None:
    """Refuse a file, or what it unpacks to, past the size limit."""
    if n_bytes > MAX_BYTES:
        raise UserError(
            f"it holds {n_bytes / 1e9:.1f} GB, and the limit is {MAX_BYTES / 1e9:g} GB. "
            "Export a shorter stretch or fewer channels."
        )


def check_width(n_channels: int) -> None:
    """Refuse a matrix that is too large both ways to be channels of one recording."""
    if n_channels > MAX_CHANNELS:
        raise UserError(
            f"it holds over {MAX_CHANNELS} rows and columns, which is not one recording. "
            "Save one channel per column."
        )
