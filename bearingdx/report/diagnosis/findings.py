"""What is kept and shown of one diagnosed file."""

from typing import Any

import numpy as np

from bearingdx.data import Signal
from bearingdx.report.diagnosis import charts
from bearingdx.signal import PARTS, Diagnosis


class Finding:
    """One file's diagnosis. It keeps no samples or spectra, so thousands fit in memory."""

    def __init__(self, name: str, signal: Signal, found: Diagnosis) -> None:
        x = signal.samples - signal.samples.mean()
        peak = np.abs(x).max()
        power = np.square(x / peak)  # Scaled, so that no unit makes a fourth power overflow.
        self.name = printable(name)
        self.channel = printable(signal.channel)
        self.faults = [fault for fault in (found.verdict, *found.also) if fault in PARTS]
        self.evidence = found.evidence
        self.facts: dict[str, Any] = {
            "channel": signal.channel,
            "fs": signal.fs,
            **found.as_dict(),
            "duration_s": len(x) / signal.fs,
            "rms": float(peak * np.sqrt(power.mean())),
            "kurtosis": float(power @ power / len(x) / power.mean() ** 2),
            "stopped": False,
            "notes": list(signal.notes),
        }
        shown = found.evidence[: max(len(self.faults), 1)]
        self.charts = [charts.spectrum(found, case) for case in shown]
        self.charts.append(charts.waveform(x, signal.fs, found.rpm))

    @property
    def outcome(self) -> str:
        """The verdict and any further faults, or that the machine stood still."""
        if self.facts["stopped"]:
            return "stopped"
        return ", ".join(self.faults) or self.facts["verdict"]

    def depth_percent(self, fault: str) -> int:
        """The depth of a fault's lines."""
        return round(100 * next((case.depth for case in self.evidence if case.fault == fault), 0))

    def row(self) -> dict[str, Any]:
        """Its line in the table of several files."""
        return {
            "file": self.name,
            "channel": self.channel,
            "verdict": self.outcome,
            "rpm": round(self.facts["rpm"]),
            "rms": float(f"{self.facts['rms']:.3g}"),
            "kurtosis": float(f"{self.facts['kurtosis']:.3g}"),
            **{f"{fault} %": self.depth_percent(fault) for fault in PARTS},
        }


def printable(text: str) -> str:
    """A name with no characters that would steer a terminal or break an encoder."""
    return "".join(c if c.isprintable() else "?" for c in text)
