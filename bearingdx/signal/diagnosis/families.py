"""The family of lines that a fault would leave in an envelope spectrum, and what is measured of it.

Rates are in bins of the spectra. A *view* is one band, plain or pre-whitened.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bearingdx.signal.diagnosis.shaft import FAULT_HARMONICS, SLIP, Shaft, bins_near
from bearingdx.signal.diagnosis.spectra import CELL, WIDEST, Spectra, find_lines
from bearingdx.signal.geometry import Orders

VIEWS_OF_EACH_KIND = 3  # the plain views, and the whitened, in which a family is measured
SIDEBANDS = np.array([0, -1, 1, -2, 2])
CLEAR = 7  # the surprise from which a line stands clear of the noise
SURE = 15  # and from which noise hardly reaches it anywhere
FAINTEST = 0.02  # a depth that counts as none
SLOWER_SERIES = range(2, 13)  # of which a rate might be only that harmonic
WIDE_VIEWS = 11  # the whole signal, its halves and its quarters
HUMP_PLACES = np.array([0.65, 1, 1.35])  # below the balls' rate, at it, and above it


@dataclass(frozen=True, eq=False)
class Lines:
    """The lines of one channel: each bin's `surprise` and `depth`, the shaft's bins apart."""

    spectra: Spectra
    shaft: Shaft
    hidden: NDArray
    surprise: NDArray
    depth: NDArray

    @classmethod
    def of(cls, spectra: Spectra, shaft: Shaft) -> "Lines":
        """Find them."""
        hidden = shaft.hidden(spectra.power)
        return cls(spectra, shaft, hidden, *find_lines(spectra, hidden))

    @cached_property
    def pooled(self) -> NDArray:
        """Each bin's surprise, averaged over the whitened views."""
        return self.surprise[self.spectra.whole_view :].mean(0)

    @cached_property
    def mean_depth(self) -> NDArray:
        """Each bin's depth over the floor, in the mean of all views; the shaft's lines too."""
        return np.sqrt(np.maximum(self.spectra.power.mean(0) - self.spectra.floor.mean(0), 0))

    @cached_property
    def pooled_power(self) -> NDArray:
        """The widest whitened views' mean power, with the floor in place of the shaft's lines."""
        wide = slice(self.spectra.whole_view, self.spectra.whole_view + WIDE_VIEWS)
        return np.where(self.hidden[wide], self.spectra.floor[wide], self.spectra.power[wide]).mean(
            0
        )

    @property
    def size(self) -> int:
        """The number of bins."""
        return self.depth.shape[1]

    def bins(self, rates: NDArray | float) -> NDArray:
        """The nearest bins."""
        return np.rint(rates).astype(int).clip(0, self.size - 1)


@dataclass(frozen=True, eq=False)
class Family:
    """The lines in one view at one rate, read as those of one fault of a bearing."""

    lines: Lines
    fault: str
    orders: Orders
    view: int
    rate: float

    @property
    def expected(self) -> float:
        """The rate that the geometry gives."""
        return getattr(self.orders, self.fault) * self.lines.shaft.rate

    @property
    def spacing(self) -> float:
        """A flaw passes through the load zone with the cage if it is on a ball, else the shaft."""
        if self.fault == "ball":
            return self.rate * self.orders.cage / self.orders.ball
        return self.lines.shaft.rate

    @cached_property
    def bins(self) -> NDArray:
        """A row for each harmonic: its bin, and those of its sidebands."""
        return self.lines.bins(self.rate * FAULT_HARMONICS[:, None] + self.spacing * SIDEBANDS)

    @cached_property
    def covered(self) -> NDArray:
        """The bins where its fault may leave lines. A ball also leaves them at half its rate."""
        step = self.rate / 2 if self.fault == "ball" else self.rate
        harmonics = np.arange(0, self.lines.size, step)[:, None]
        sides = {"inner": 3, "ball": 3, "outer": 1, "cage": 0}[self.fault]
        centres = harmonics + self.spacing * np.arange(-sides, sides + 1)
        reach = 2 * CELL + np.where(centres == harmonics, WIDEST, WIDEST / 4) * 0.6 * harmonics
        return bins_near(centres, reach, self.lines.size)

    def features(self) -> dict[str, float]:
        """What the scorer is told. None of it depends on a unit of time or of amplitude."""
        return {
            **{f"is {fault}": float(fault == self.fault) for fault in Orders._fields},
            "off the geometry's rate": (self.rate / self.expected - 1) / SLIP,
            **self._own_lines(),
            **self._look_alikes(),
            **self._signs_of_a_ball(),
            **self._band(),
        }

    def _own_lines(self) -> dict[str, float]:
        depths = self.lines.depth[self.view, self.bins]
        surprises = self.lines.surprise[self.view, self.bins[:, 0]]
        is_hidden = self.lines.hidden[self.view, self.bins[:, 0]]
        found = {"depth": _level(np.linalg.norm(depths[:, 0]))}
        for h, (depth, surprise) in enumerate(zip(depths[:, 0], surprises, strict=True), 1):
            found[f"depth {h}"] = _level(depth)
            found[f"surprise {h}"] = np.log1p(surprise)
        for h in (1, 2):
            found[f"under the shaft's {h}"] = float(is_hidden[h - 1])
            found[f"weaker sideband {h}"] = _level(depths[h - 1, 1:3].min())
            found[f"pooled surprise {h}"] = np.log1p(self.lines.pooled[self.bins[h - 1, 0]])
            found[f"stronger sideband {h}"] = _level(depths[h - 1, 1:3].max())
        found["far sidebands"] = _level(depths[:2, 3:].mean())
        found["pooled later surprise"] = np.log1p(self.lines.pooled[self.bins[2:, 0]].mean())
        return found

    def _look_alikes(self) -> dict[str, float]:
        lines = self.lines
        depths = lines.depth[self.view]
        power = lines.spectra.power[self.view]
        between = [np.r_[1:m, m + 1 : 2 * m] / m for m in SLOWER_SERIES]
        slower = [np.mean(depths[lines.bins(self.rate * steps)]) for steps in between]
        beside = slice(
            int(self.rate * (1 - 2 * SLIP)) - CELL, int(self.rate * (1 + 2 * SLIP)) + CELL
        )
        is_stray = ~self.covered & (lines.surprise[self.view] > SURE)
        is_stray[: int(lines.shaft.rate / 4)] = False  # a slow coming and going is no line
        shaft_lines = lines.bins(lines.shaft.rate * np.arange(1, 7))
        nearest = max(round(self.rate / lines.shaft.rate), 1) * lines.shaft.rate
        apart = abs(self.rate - nearest) / (CELL + lines.shaft.spread * nearest / lines.shaft.rate)
        return {
            "nearness to a shaft harmonic": 1 / (1 + apart / 3),
            "that harmonic": _level(power[lines.bins(nearest)] ** 0.5) / (1 + apart / 10),
            "half the rate": _level(slower[0]),
            "a slower series": _level(max(slower[1:])),
            "tallest line beside it": _level(power[beside].max(initial=0) ** 0.5),
            "deepest other line": _level(depths[is_stray].max(initial=0)),
            "shaft's first lines": _level(power[shaft_lines[:2]].max() ** 0.5),
            "shaft's later lines": _level(power[shaft_lines[2:]].mean() ** 0.5),
        }

    def _signs_of_a_ball(self) -> dict[str, float]:
        """A ball's axis wanders, so its lines may blur into a hump; but it goes with the cage."""
        lines = self.lines
        spectra = lines.spectra
        cage = self.orders.cage * lines.shaft.rate
        at = self.cage_bins
        around = self.orders.ball * lines.shaft.rate * HUMP_PLACES[:, None]
        spans = lines.bins(around + cage * np.linspace(-1, 1, 100))
        below, hump, above = spectra.floor[self.view, spans].mean(1)
        pooled_below, pooled_hump, pooled_above = lines.pooled_power[spans].mean(1)
        slow = lines.pooled_power[3 * CELL : max(int(0.7 * cage), 4 * CELL)].mean()
        depths = lines.depth[self.view, at]
        return {
            "cage's first line": _level(depths[0]),
            "cage's second line": _level(depths[1]),
            "cage's later lines": _level(depths[2:].mean()),
            "cage's surprise": np.log1p(lines.surprise[self.view, at].sum()),
            "cage's pooled first line": np.log1p(lines.pooled[at[0]]),
            "cage's pooled second line": np.log1p(lines.pooled[at[1]]),
            "pooled hump": np.log(pooled_hump / np.sqrt(pooled_below * pooled_above)),
            "coming and going": np.log(slow / pooled_above),
            "hump": np.log(hump / np.sqrt(below * above)),
        }

    @cached_property
    def cage_bins(self) -> NDArray:
        """The bins of the cage's first harmonics in this view."""
        return self.lines.bins(FAULT_HARMONICS * self.cage_rate)

    @cached_property
    def cage_rate(self) -> float:
        """The rate near the cage's whose harmonics are clearest in this view."""
        rates = self.orders.cage * self.lines.shaft.rate * np.linspace(1 - SLIP, 1 + SLIP, 21)
        surprises = self.lines.surprise[
            self.view, self.lines.bins(np.outer(rates, FAULT_HARMONICS))
        ]
        return _middle_of_best(rates, np.sqrt(surprises).sum(1))

    def _band(self) -> dict[str, float]:
        spectra = self.lines.spectra
        n_bands = spectra.whole_view
        harmonics = self.bins[:, 0]
        depths = np.linalg.norm(self.lines.depth[:, harmonics], axis=1)
        is_clear = self.lines.surprise[:, harmonics].sum(1) > SURE
        floor = spectra.floor[self.view]
        return {
            "whitened": float(spectra.whitened[self.view]),
            "depth in its twin view": _level(depths[(self.view + n_bands) % (2 * n_bands)]),
            "depth in the whole signal": _level(depths[spectra.whole_view]),
            "share of plain views": is_clear[:n_bands].mean(),
            "share of whitened views": is_clear[n_bands:].mean(),
            "flatness": spectra.flatness[self.view],
            "floor": _level(floor[harmonics[0]] ** 0.5),
            "slope of the floor": np.log(floor[harmonics[0]] / floor[harmonics[-1]]).clip(-2, 4),
        }


def families(lines: Lines, fault: str, orders: Orders, tolerance: float) -> list[Family]:
    """A fault's clearest family in each of the views that show it best, and in the whole."""
    expected = getattr(orders, fault) * lines.shaft.rate
    rates = np.arange(expected * (1 - tolerance), expected * (1 + tolerance) + 0.2, 0.2)
    at = lines.bins(rates[:, None] * FAULT_HARMONICS)
    strength = np.sqrt(lines.surprise[:, at])
    # No line may far outweigh the first, or one line of another family would carry this one.
    first = np.where(lines.hidden[:, at[:, 0]], strength[..., 1] / 2, strength[..., 0])[..., None]
    clearness = np.minimum(strength, 2 * first).sum(2)
    merit = clearness.max(1)
    if fault == "ball":
        cage = lines.bins(orders.cage * lines.shaft.rate * np.array([1, 2]))
        merit = merit + np.sqrt(lines.surprise[:, cage]).sum(1)
    # With no lines anywhere, the widest bands come first.
    by_kind = np.argsort(-merit.reshape(2, -1), kind="stable")[:, :VIEWS_OF_EACH_KIND]
    whole = lines.spectra.whole_view
    views = [*by_kind[0].tolist(), *(whole + by_kind[1]).tolist(), whole]
    return [
        Family(lines, fault, orders, view, _middle_of_best(rates, clearness[view]))
        for view in views
    ]


def _middle_of_best(rates: NDArray, merits: NDArray) -> float:
    best = rates[merits == merits.max()]
    return float(best[len(best) // 2])


def _level(depth: float | np.floating) -> float:
    """A depth on a logarithmic scale, on which none is zero."""
    return float(np.log1p(depth / FAINTEST))
