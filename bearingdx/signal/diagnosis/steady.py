"""A recording as it would have been at a steady speed, made a stretch at a time.

Only some stretches of a long recording are analysed, so the whole is never copied.
"""

import numpy as np
from numpy.typing import NDArray

from bearingdx.signal.tracking import Resampler, Rotation, samples_a_turn

STEADY = 0.002  # a speed that changes by less is not worth resampling for


class Steadied:
    """One channel, with zero mean and a peak of one; resampled by angle if the speed changes.

    `change` is the lowest and the highest speed, over the mean.
    """

    def __init__(self, x: NDArray, fs: float, rotation: Rotation | None = None) -> None:
        self.fs = fs
        self.n_samples = len(x)
        self.change = (1.0, 1.0)
        self._x = x
        self._mean = x.mean(dtype=np.float64)
        self._peak = max(x.max() - self._mean, self._mean - x.min())
        self._resampler = None
        if rotation and np.ptp(rotation.rpm) >= STEADY * rotation.mean_rpm:
            per_turn = samples_a_turn(len(x), fs, rotation)
            self._resampler = Resampler(fs, rotation, per_turn)
            self.fs = per_turn * rotation.mean_rpm / 60
            self.n_samples = self._resampler.n_samples
            shares = rotation.rpm / rotation.mean_rpm
            self.change = (float(shares.min()), float(shares.max()))

    def stretch(self, start: int, stop: int) -> NDArray[np.float32]:
        """Some of its samples."""
        if self._resampler:
            x = self._resampler.stretch(self._x, start, stop)
        else:
            x = self._x[start:stop]
        return ((x - self._mean) / self._peak).astype(np.float32)
