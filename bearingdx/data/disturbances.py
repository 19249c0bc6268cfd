"""What a sound machine and its logger add to a recording. None of it is a bearing's fault."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from bearingdx.signal.geometry import Orders

Array = NDArray[np.float64]


class Motion(NamedTuple):
    """Each sample's time and shaft angle in turns, and the bearing's orders."""

    t: Array
    turns: Array
    orders: Orders


class Disturbance(Protocol):
    """Changes a simulated signal."""

    def apply(self, x: Array, motion: Motion, rng: np.random.Generator) -> Array:
        """The signal with this in it."""


@dataclass(frozen=True)
class Waviness:
    """A sound bearing's own lines: its races are not quite round, and its stiffness varies.

    Attributes
    ----------
    level : float
        Of the tones at each race's rate and its harmonics, which have the shaft's sidebands.
    harmonics : int
    swell : float
        The share by which all vibration swells as each element passes through the load zone.
    hiss : float
        The level of the rolling noise, which swells with each element far more, but smoothly.
    """

    level: float = 0.05
    harmonics: int = 8
    swell: float = 0.05
    hiss: float = 0.0

    def apply(self, x: Array, motion: Motion, rng: np.random.Generator) -> Array:
        """See `Disturbance`."""
        for order in motion.orders.outer, motion.orders.inner:
            passes = order * motion.turns + rng.random()
            depth = self.swell * rng.uniform(0.3, 1)
            x = x * (1 + depth * sum(np.cos(2 * np.pi * k * passes) / k**1.5 for k in (1, 2, 3)))
            levels = self.level * rng.lognormal(0, 0.8, self.harmonics)
            once_a_turn = 1 + rng.random() * np.cos(2 * np.pi * (motion.turns + rng.random()))
            x = x + once_a_turn * _tones(passes, levels, rng)
            hiss = self.hiss * rng.random() * _bursts(passes, rng.uniform(0.3, 1.5), rng)
            x = x + (hiss * once_a_turn if order == motion.orders.inner else hiss)
        with_the_cage = np.cos(2 * np.pi * (motion.orders.cage * motion.turns + rng.random()))
        return x * (1 + self.swell * rng.random() * with_the_cage)  # no two elements are alike


@dataclass(frozen=True)
class ShaftFault:
    """A bent shaft (one push a turn) or misalignment (two).

    Attributes
    ----------
    per_turn : int
    level : float
        Of its tone, whose harmonics fall away.
    swell : float
        The share by which all vibration swells with each push.
    rub : float
        The level of a burst of noise at each push, as from a seal or a coupling.
    """

    per_turn: int = 1
    level: float = 1.0
    swell: float = 0.3
    rub: float = 0.0

    def apply(self, x: Array, motion: Motion, rng: np.random.Generator) -> Array:
        """See `Disturbance`."""
        pushes = self.per_turn * motion.turns + rng.random()
        x = x * (1 + self.swell * np.cos(2 * np.pi * pushes))
        x = x + self.rub * _bursts(pushes, rng.uniform(2, 30), rng)
        return x + _tones(pushes, self.level / np.arange(1, 7) ** 1.5, rng)


@dataclass(frozen=True)
class Motor:
    """An induction motor. Its iron is pulled at twice the supply's frequency.

    Attributes
    ----------
    supply_hz : float
    hum : float
        The level of that pull, and of its harmonics.
    rotor_bars : int
    slot_level : float
        The level of the tones at the rate that the bars pass, which the pull modulates.
    switching_hz, switching_level : float
        A variable-speed drive's carrier, and the level of the tones around it.
    """

    supply_hz: float = 50.0
    hum: float = 0.3
    rotor_bars: int = 28
    slot_level: float = 0.3
    switching_hz: float = 4000.0
    switching_level: float = 0.0

    def apply(self, x: Array, motion: Motion, rng: np.random.Generator) -> Array:
        """See `Disturbance`."""
        pulls = 2 * self.supply_hz * motion.t
        x = x + _tones(pulls, self.hum / np.arange(1, 5) ** 2, rng)
        carriers = [(k * self.rotor_bars * motion.turns, self.slot_level / k) for k in (1, 2)]
        carriers.append((self.switching_hz * motion.t, self.switching_level))
        for cycles, level in carriers:
            falls_by = rng.uniform(0.3, 0.8)
            phase = rng.random()
            for side in range(-3, 4):
                x = x + level * falls_by ** abs(side) * _tone(cycles + side * pulls + phase)
        return x


@dataclass(frozen=True)
class Belt:
    """A belt, and the shaft that it drives.

    Attributes
    ----------
    order : float
        Its rounds for each turn of the shaft.
    level : float
        Of its tones, and of those of the other shaft.
    slap : float
        The level of a burst of noise as its joint passes a pulley.
    ratio : float
        The other shaft's speed over this one's.
    """

    order: float = 0.27
    level: float = 0.3
    slap: float = 0.2
    ratio: float = 0.7

    def apply(self, x: Array, motion: Motion, rng: np.random.Generator) -> Array:
        """See `Disturbance`."""
        rounds = self.order * motion.turns + rng.random()
        x = x * (1 + 0.15 * np.cos(4 * np.pi * rounds)) + self.slap * _bursts(
            rounds, rng.uniform(2, 30), rng
        )
        x = x + _tones(rounds, self.level * np.array([0.6, 1, 0.4, 0.3]), rng)
        return x + _tones(self.ratio * motion.turns, self.level / np.arange(1, 4), rng)


@dataclass(frozen=True)
class Clipping:
    """A recorder whose range is too small.

    Attributes
    ----------
    share : float
        Of the samples that reach its limit.
    """

    share: float = 0.02

    def apply(self, x: Array, motion: Motion, rng: np.random.Generator) -> Array:
        """See `Disturbance`."""
        limit = np.quantile(np.abs(x), 1 - self.share)
        return x.clip(-limit, limit)


@dataclass(frozen=True)
class Gaps:
    """A logger that writes zeros while it empties its buffer.

    Attributes
    ----------
    every, length : int
        In samples.
    """

    every: int = 4096
    length: int = 100

    def apply(self, x: Array, motion: Motion, rng: np.random.Generator) -> Array:
        """See `Disturbance`."""
        place = (np.arange(len(x)) + rng.integers(self.every)) % self.every
        return np.where(place < self.length, 0, x)


def _tone(cycles: Array) -> NDArray[np.float32]:
    """A sinusoid, or nothing if it is too fast to be sampled."""
    if np.abs(np.diff(cycles[[0, 1, -2, -1]])[::2]).max() >= 0.5:
        return np.zeros(len(cycles), np.float32)
    return np.sin(2 * np.pi * (cycles - np.floor(cycles)).astype(np.float32))


def _tones(cycles: Array, levels: Array, rng: np.random.Generator) -> Array:
    """The harmonics of something, each at a phase of its own."""
    tones = (level * _tone(k * cycles + rng.random()) for k, level in enumerate(levels, 1))
    return sum(tones, np.zeros(len(cycles)))


def _bursts(cycles: Array, sharpness: float, rng: np.random.Generator) -> Array:
    """Noise that is heard for a part of each cycle: the sharper, the shorter."""
    return np.exp(sharpness * (np.cos(2 * np.pi * cycles) - 1)) * rng.standard_normal(len(cycles))
