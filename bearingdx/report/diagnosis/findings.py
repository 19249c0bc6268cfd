"""One file: how it is read and diagnosed, and what is kept of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearingdx.data.files import RATE_TOLERANCE, Signal, read, read_channels
from bearingdx.data.files.channel import in_chunks
from bearingdx.errors import UserError
from bearingdx.report.diagnosis import charts
from bearingdx.signal import PARTS, Diagnosis, Orders, Rotation, condition, diagnose
from bearingdx.signal.tracking import read_tachometer

EVERY_CHANNEL = "all"
SAME_SPEED = 0.05


@dataclass(frozen=True)
class Examination:
    """What is known of the machine, and which channels of its files to read."""

    rpm: float | None
    orders: Orders | None
    fs: float | None = None
    channels: Sequence[str | int] = ()
    tach: str | int | None = None
    pulses: int = 1

    def of(self, path: Path, name: str) -> "Finding":
        """Read and diagnose a file."""
        signals, rotation = self._read(path)
        first = signals[0]
        for other in signals:
            if abs(other.fs / first.fs - 1) > RATE_TOLERANCE:
                raise UserError(
                    f"{first.channel} is sampled at {first.fs:g} Hz and {other.channel} at "
                    f"{other.fs:g} Hz. Choose channels of one rate."
                )
        x = first.samples[None]
        if len(signals) > 1:
            n = min(len(signal.samples) for signal in signals)
            x = np.stack([signal.samples[:n] for signal in signals])
        found = diagnose(x, first.fs, self.rpm, self.orders, tach=rotation)
        finding = Finding(name, x, signals, found)
        if rotation and self.rpm and abs(rotation.mean_rpm / self.rpm - 1) > SAME_SPEED:
            finding.facts["notes"].append(
                f"The tachometer gives {rotation.mean_rpm:.0f} rpm, not the stated {self.rpm:g}, "
                "and is trusted. Check its pulses for each turn."
            )
        return finding

    def _read(self, path: Path) -> tuple[list[Signal], Rotation | None]:
        is_all = any(str(channel).lower() == EVERY_CHANNEL for channel in self.channels)
        wanted: Sequence[Any] = [...] if is_all or not self.channels else self.channels
        if self.tach is None:
            if not self.channels:
                return [read(path, fs=self.fs, compact=True)], None
            return _distinct(read_channels(path, fs=self.fs, channels=wanted, compact=True)), None
        wanted = [self.tach, *wanted]
        tach, *signals = read_channels(path, fs=self.fs, channels=wanted, compact=True)
        signals = [signal for signal in _distinct(signals) if signal.channel != tach.channel]
        if not signals or (len(signals) > 1 and not self.channels):
            listed = ", ".join(repr(signal.channel) for signal in signals) or "no channel"
            raise UserError(
                f"beside the tachometer it has {listed}. Name the vibration with --channel, or "
                "give --channel all."
            )
        return signals, read_tachometer(tach.samples, tach.fs, self.pulses)


def _distinct(signals: list[Signal]) -> list[Signal]:
    """Without a channel that was asked for twice."""
    kept: list[Signal] = []
    for signal in signals:
        if not any(np.array_equal(signal.samples, other.samples) for other in kept):
            kept.append(signal)
    return kept


class Finding:
    """One file's diagnosis. It keeps no samples or spectra, so thousands fit in memory."""

    def __init__(self, name: str, x: NDArray, signals: list[Signal], found: Diagnosis) -> None:
        best = signals[found.channel]
        names = [signal.channel for signal in signals]
        self.name = printable(name)
        self.channel = printable(best.channel)
        self.condition = condition(x, best.fs, found)
        self.faults = list(self.condition.named)
        self.evidence = [replace(case, family=None) for case in found.evidence]  # type: ignore[arg-type]
        self.facts: dict[str, Any] = {
            **found.as_dict(),
            "channel": best.channel,
            "channels": names,
            "fs": best.fs,
            "duration_s": x.shape[1] / best.fs,
            **_level_and_kurtosis(x[found.channel]),
            "stopped": False,
            "notes": [
                f"{signal.channel}: {note}" if len(signals) > 1 else note
                for signal in signals
                for note in signal.notes
            ],
        }
        for case in self.facts["evidence"]:
            case["channel"] = names[case["channel"]]
        shown = found.evidence[: max(len(self.faults), 1)] or [None]
        self.charts = [charts.spectrum(found, case) for case in shown]
        self.charts.append(charts.waveform(x[found.channel], best.fs, found.rpm))

    @property
    def outcome(self) -> str:
        """The verdict and any further faults, or that the machine stood still."""
        if self.facts["stopped"]:
            return "stopped"
        return ", ".join(self.faults) or self.facts["verdict"]

    @property
    def heard_by(self) -> str:
        """Its channel; or of several, the one that hears it best."""
        n = len(self.facts["channels"])
        return self.channel if n == 1 else f"{self.channel} (the clearest of {n} channels)"

    @property
    def speed(self) -> str:
        """Its speed, and how sure that is."""
        facts = self.facts
        if facts["rpm"] is None:
            return "speed unknown"
        notes = ["measured" if facts["rpm_measured"] else "not confirmed by the signal"]
        if facts["rpm_range"]:
            notes.append("from {:.0f} to {:.0f}".format(*facts["rpm_range"]))
        return f"{facts['rpm']:.0f} rpm ({', '.join(notes)})"

    def depth_percent(self, fault: str) -> int:
        """The depth of a fault's lines."""
        return round(100 * self.condition.depths.get(fault, 0))

    def row(self) -> dict[str, Any]:
        """Its line in the table of several files."""
        facts = self.facts
        row = {"file": self.name, "channel": self.channel, "verdict": self.outcome}
        if "alarm" in facts:
            row["alarm"] = facts["change"]["cause"] or "no"
            rise_db = facts["change"]["rise_db"]
            row["rise dB"] = "" if rise_db is None else round(rise_db, 1)
        return row | {
            "rpm": round(facts["rpm"]) if facts["rpm"] else "",
            "rms": float(f"{facts['rms']:.3g}"),
            "kurtosis": float(f"{facts['kurtosis']:.3g}"),
            **{f"{fault} %": self.depth_percent(fault) for fault in PARTS},
        }


def printable(text: str) -> str:
    """A name with no characters that would steer a terminal or break an encoder."""
    return "".join(c if c.isprintable() else "?" for c in text)


def _level_and_kurtosis(x: NDArray) -> dict[str, float]:
    mean = x.mean(dtype=float)
    peak = max(x.max() - mean, mean - x.min())  # scaled, so that no fourth power overflows
    squares = fourths = 0.0
    for part in in_chunks(x):
        power = np.square((part - mean) / peak)
        squares += float(power.sum())
        fourths += float(np.square(power).sum())
    return {
        "rms": float(peak * (squares / len(x)) ** 0.5),
        "kurtosis": fourths * len(x) / squares**2,
    }
