"""One column of a file, before it is known to be a signal or a clock."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearingdx.errors import UserError

CHUNK = 2**16


def _at_sample(index: int) -> str:
    return f"sample {index}"


@dataclass(eq=False)
class Channel:
    """Values under a name, with what the file says of their timing."""

    name: str
    values: NDArray[np.floating]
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
        if all(np.isfinite(part).all() for part in in_chunks(self.values)):
            return
        bad = np.flatnonzero(~np.isfinite(self.values))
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


def as_floats(values: ArrayLike) -> NDArray[np.floating]:
    """In single precision if that holds every value of their type, and otherwise in double."""
    values = np.asarray(values)
    return np.asarray(values, np.float32 if np.can_cast(values.dtype, np.float32) else float)


def in_chunks(x: NDArray, overlap: int = 0) -> Iterator[NDArray]:
    """A long signal piece by piece, so that what is computed from it stays small."""
    return (x[start : start + CHUNK + overlap] for start in range(0, len(x), CHUNK))
