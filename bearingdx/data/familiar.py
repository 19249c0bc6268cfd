"""Whether a recording is like those of a class that a model was trained on.

A classifier must answer with one of its classes, and is often surest when it is most wrong. So the
recording itself is compared: its spectrum, and the rhythm of its envelope.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

N_BANDS = 48
FRAME = 8192
SHORTEST_FRAME = 256
MOST_FRAMES = 16
RHYTHM_EDGES = np.geomspace(1 / 1024, 1 / 16, 31)  # as shares of the sample rate
CEILING = 4  # an envelope is cut off at this many medians, so that a stray knock counts for little
MOST_EXAMPLES = 24  # recordings of each class; each gives two examples
# A recording is familiar within the wider of two distances from an example of its class.
SPREADS = 1.5  # times the usual one from a recording of the class to the nearest other
SHARE_OF_GAP = 0.65  # of the usual distance from one class to the nearest other
NOISE_DB = 0.8  # what chance adds to the distance of a recording one frame long


def describe(x: NDArray) -> NDArray:
    """A recording's spectrum and rhythm, in dB. Its level does not count."""
    fft = np.fft  # importing SciPy's would take longer than all of this
    length = min(FRAME, len(x))
    starts = np.linspace(0, len(x) - length, min(2 * len(x) // length - 1, MOST_FRAMES)).astype(int)
    frames = x[starts[:, None] + np.arange(length)].astype(float)
    frames -= frames.mean(1, keepdims=True)
    frames /= np.maximum(frames.std(1, keepdims=True), 1e-300)
    taper = np.hanning(length)
    power = np.abs(fft.rfft(frames * taper, max(length, SHORTEST_FRAME))) ** 2
    bands = np.add.reduceat(power, np.arange(N_BANDS) * power.shape[1] // N_BANDS, axis=1)
    spectrum = 10 * np.log10(np.median(bands, 0) + 1e-9 * length**2)

    lines = fft.rfft(frames)
    white = lines / (np.abs(lines) + 1e-300)  # or steady tones would drown the impacts
    envelopes = np.abs(fft.ifft(white, length))
    envelopes = np.minimum(envelopes / (np.median(envelopes, 1, keepdims=True) + 1e-300), CEILING)
    envelopes -= envelopes.mean(1, keepdims=True)
    swings = (np.abs(fft.rfft(envelopes * taper, FRAME)) ** 2).mean(0) / length**2
    edges = np.rint(RHYTHM_EDGES * FRAME).astype(int)
    sums = np.add.reduceat(swings, edges)[:-1] * length / FRAME
    rhythm = 10 * np.log10(np.convolve(sums, [0.25, 0.5, 0.25], "same") + 1e-4)
    return np.r_[spectrum - spectrum.mean(), rhythm]


def distances(a: NDArray, b: NDArray) -> NDArray:
    """The root mean square difference, in dB, from each row of `a` to each of `b`."""
    return np.sqrt(np.mean((a[:, None] - b) ** 2, axis=2))


class Familiar(NamedTuple):
    """Each class's examples, as `describe` gives them, and how far from one a recording may be."""

    examples: dict[str, NDArray]
    limits_db: dict[str, float]

    @classmethod
    def of(cls, pieces: Mapping[str, Sequence[NDArray]]) -> "Familiar":
        """From each class's training signals."""
        examples = {}
        wavering = {}
        for name, signals in pieces.items():
            chosen = np.unique(np.linspace(0, len(signals) - 1, MOST_EXAMPLES).astype(int))
            halves = [[describe(half) for half in np.array_split(signals[i], 2)] for i in chosen]
            first, second = np.round(halves, 1).swapaxes(0, 1)
            examples[name] = np.concatenate([first, second])
            apart = distances(first, second)
            if len(chosen) > 1:  # a new recording differs as much as two of these do
                np.fill_diagonal(apart, np.inf)
            wavering[name] = np.median(apart.min(1))
        gaps = []
        for name, own in examples.items():
            others = np.concatenate([rows for other, rows in examples.items() if other != name])
            gaps.append(np.median(distances(own, others).min(1)))
        usual = SHARE_OF_GAP * np.median(gaps)
        limits = {name: round(float(max(usual, SPREADS * wavering[name])), 2) for name in examples}
        return cls(examples, limits)

    def distance_db(self, x: NDArray, name: str) -> float:
        """How far a recording is from the nearest example of a class."""
        return float(distances(describe(x)[None], self.examples[name]).min())

    def limit_db(self, name: str, n_samples: int) -> float:
        """The distance allowed. A short recording is described less exactly, so it gets more."""
        return float(np.hypot(self.limits_db[name], NOISE_DB * (FRAME / n_samples) ** 0.5))

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for a model's file."""
        examples = {name: rows.tolist() for name, rows in self.examples.items()}
        return {"examples": examples, "limits_db": self.limits_db}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Familiar":
        """The inverse of `to_dict`."""
        examples = {name: np.array(rows) for name, rows in values["examples"].items()}
        return cls(examples, values["limits_db"])
