"""The shaft's exact rate near a given one, and the bins that its harmonics cover."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bearingdx.signal.diagnosis.spectra import CELL, SURPRISING_BLOCKS, Spectra, vertex

SPEED_ERROR = 0.04  # how far the true speed may be from the stated one
SLIP = 0.02  # how far a fault's rate may be from what the geometry says
SHAFT_HARMONICS = range(1, 11)
FAULT_HARMONICS = np.arange(1, 6)
TRIALS = 801
SURE_RISE = 4  # the harmonics' summed rise from which the speed is taken from them
LEAST_DOUBT = 0.0005  # in a speed that the signal shows, as a share of it
ENVELOPE_WEIGHT = 0.3  # against a tone, as an inner race's sidebands may lie close by
WINDOW_WIDTH = 1.5 * CELL  # of a steady line, at a third of its height
CORE = 0.6 * CELL  # each side of a harmonic, a bin is the shaft's whatever it holds
FLANK = 1.4 * CELL  # and for this much further, if it is lower than the core


class Shaft(NamedTuple):
    """Its rate in bins, how far that may be out or drift, and whether the signal shows it."""

    rate: float
    spread: float
    is_seen: bool

    def hidden(self, power: NDArray) -> NDArray:
        """Which bins of each view are the shaft's. A taller line beside a harmonic is not."""
        bins = np.arange(power.shape[1])
        harmonic = np.rint(bins / self.rate).astype(int)
        beyond = np.abs(bins - harmonic * self.rate) - CORE - harmonic * self.spread
        is_core = (beyond <= 0) | (bins <= 3 * CELL)
        firsts = np.flatnonzero(np.diff(harmonic, prepend=-1))
        tallest = np.maximum.reduceat(power * is_core, firsts, axis=1)
        return is_core | ((beyond <= FLANK) & (power < tallest[:, harmonic]))


def find_shaft(channels: Sequence[Spectra], near_hz: float, orders: Sequence[float]) -> Shaft:
    """The rate near `near_hz` whose harmonics rise most, as tones and in the envelopes."""
    size = channels[0].power.shape[1]
    stated = near_hz / channels[0].bin_hz
    # A harmonic that a fault could imitate says nothing about the speed.
    faults = np.outer(np.array(orders), FAULT_HARMONICS)
    harmonics = [
        k for k in SHAFT_HARMONICS if k == 1 or (abs(k / faults - 1) > SLIP + SPEED_ERROR).all()
    ]
    if not len(orders):  # any but the first two might be a race's
        harmonics = [1, 2]
    rates = stated * np.linspace(1 - SPEED_ERROR, 1 + SPEED_ERROR, TRIALS)
    at = np.rint(np.outer(rates, harmonics)).astype(int).clip(0, size - 1)
    each = np.array([_total_rise(spectra, at) for spectra in channels])
    total = each.sum(0)
    best = np.flatnonzero(total == total.max())
    if each[:, best[0]].max() <= SURE_RISE:
        return Shaft(stated, 0, is_seen=False)
    return _sharpened(channels, rates[best[len(best) // 2]], harmonics)


def _sharpened(channels: Sequence[Spectra], rate: float, harmonics: list[int]) -> Shaft:
    """The rate that the tops of the harmonics give, to a small part of a bin."""
    peaks = []
    for spectra in channels:
        envelope = (spectra.power / spectra.floor).mean(0)
        for k in harmonics:
            peaks += _peak(spectra.tones, k, rate, 1) + _peak(envelope, k, rate, ENVELOPE_WEIGHT)
    rates, widths, weights = np.array(peaks or [(rate, 0, 1)]).T

    def middle(values: NDArray) -> float:
        return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))

    rate = middle(rates)
    return Shaft(rate, LEAST_DOUBT * rate + middle(abs(rates - rate)) + middle(widths), True)


def _peak(curve: NDArray, k: int, rate: float, weight: float) -> list[tuple[float, float, float]]:
    """The shaft's rate and drift by the line at its `k`th harmonic, and how much that counts."""
    start = round(k * rate) - CELL
    if start < 1 or start + 2 * CELL + 2 > len(curve):
        return []
    top = start + int(curve[start : start + 2 * CELL + 1].argmax())
    before, height, after = np.log(curve[top - 1 : top + 2] + 1e-9)
    if height <= max(before, after, 1):
        return []
    place = top + vertex(before, height, after)
    is_low = curve < curve[top] / 3
    width = is_low[top:].argmax() + is_low[top::-1].argmax() - 1
    return [(place / k, max(width - WINDOW_WIDTH - 1, 0) / 2 / k, weight * k * (height - 1))]


def rise(ratios: NDArray, blocks: int) -> NDArray:
    """How far powers over their floor exceed what noise reaches, as a logarithm."""
    return np.log(np.maximum(ratios / (1 + 7 / min(blocks, SURPRISING_BLOCKS) ** 0.75), 1))


def bins_near(centres: NDArray, reach: NDArray, size: int) -> NDArray:
    """Which of `size` bins lie within `reach` of any centre."""
    starts = np.ceil(centres - reach).clip(0, size).astype(int).ravel()
    stops = np.floor(centres + reach + 1).clip(0, size).astype(int).ravel()
    steps = np.bincount(starts, None, size + 1) - np.bincount(stops, None, size + 1)
    return steps.cumsum()[:-1] > 0


def _total_rise(spectra: Spectra, at: NDArray) -> NDArray:
    tones = rise(spectra.tones[at], spectra.blocks).sum(1)
    bins, where = np.unique(at, return_inverse=True)
    lines = rise(spectra.power[:, bins] / spectra.floor[:, bins], spectra.blocks)[:, where]
    # An envelope counts only with its first harmonic, as the cage's may lie near the others.
    envelopes = lines.sum(2) * (lines[:, :, 0] > 0)
    return tones + envelopes.max(0) / 2
