"""Windows cut from recordings, kept as positions until their samples are needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bearingdx.data.dataset import Recording

SHARE_OF_LOWEST_RATE = 0.75  # a recorder's own filter passes about 0.78 of its band


@dataclass(frozen=True, eq=False)
class Windows:
    """Windows of `length` samples that begin at `starts` in `pool`, the `recordings` end to end."""

    pool: NDArray[np.float32]
    starts: NDArray[np.intp]
    labels: NDArray[np.int64]
    length: int
    recordings: Sequence[Recording]

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, which: NDArray[np.intp] | slice = slice(None)) -> NDArray[np.float32]:
        """A copy of some windows' samples, shape (n, length)."""
        return sliding_window_view(self.pool, self.length)[self.starts[which]]

    def few(self, per_class: int, rng: np.random.Generator) -> "Windows":
        """So many windows of each class, drawn at random; or all of a class that has fewer."""
        members = [np.flatnonzero(self.labels == label) for label in np.unique(self.labels)]
        kept = np.sort(np.concatenate([rng.permutation(some)[:per_class] for some in members]))
        return replace(self, starts=self.starts[kept], labels=self.labels[kept])

    def kinematics(self, which: NDArray[np.intp]) -> dict[str, NDArray[np.float64]]:
        """Some windows' ``rpm``, shape (n,), and fault ``orders``, shape (n, 4); NaN if unknown."""
        ends = np.cumsum([len(recording.samples) for recording in self.recordings])
        owners = np.searchsorted(ends, self.starts[which], side="right")
        return {
            "rpm": np.array([recording.rpm or np.nan for recording in self.recordings])[owners],
            "orders": np.array([recording.orders for recording in self.recordings])[owners],
        }

    def by_recording(self) -> Iterator[tuple[Recording, int, NDArray[np.intp]]]:
        """Each recording that has windows here, their class, and where in it they begin."""
        offset = 0
        for recording in self.recordings:
            end = offset + len(recording.samples)
            first, last = np.searchsorted(self.starts, [offset, end])
            if last > first:
                yield recording, int(self.labels[first]), self.starts[first:last] - offset
            offset = end

    @property
    def n_independent(self) -> int:
        """The most windows that can be picked with no sample in common."""
        count = free = 0
        for start in np.sort(self.starts).tolist():
            if start >= free:
                count += 1
                free = start + self.length
        return count


def common_rate(rates: Sequence[float]) -> float:
    """The rate to which recordings at these rates are all brought.

    Resampling dulls the top of the band. Were the slowest recordings left as they are, that alone
    would tell them from the rest, so all go through the same filter, to a rate below theirs.
    """
    lowest = min(rates)
    return lowest if _ratio(max(rates), lowest) == 1 else SHARE_OF_LOWEST_RATE * lowest


def _ratio(fs: float, new_fs: float) -> Fraction:
    return Fraction(new_fs / fs).limit_denominator(2000)


def resample(x: NDArray[np.floating], fs: float, new_fs: float) -> NDArray[np.float32]:
    """A signal at another sample rate, low-pass filtered against aliasing."""
    ratio = _ratio(fs, new_fs)
    if ratio != 1:
        from scipy.signal import resample_poly

        x = resample_poly(x, ratio.numerator, ratio.denominator, padtype="mean")
    return np.asarray(x, np.float32)


def at_rate(recording: Recording, fs: float) -> Recording:
    """A recording at a given sample rate."""
    return replace(recording, samples=resample(recording.samples, recording.fs, fs), fs=fs)
