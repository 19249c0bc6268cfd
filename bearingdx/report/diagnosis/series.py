"""Diagnose any number of files, and sum them up by all their verdicts."""

import os
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any

from bearingdx.data import read
from bearingdx.errors import UserError
from bearingdx.report.diagnosis.dates import read_date
from bearingdx.report.diagnosis.findings import Finding, printable
from bearingdx.signal import PARTS, Orders, diagnose
from bearingdx.signal.diagnosis.verdict import counted

STOPPED_LEVEL = 0.05  # of the series' median RMS
MOST_NAMED = 3  # files named in a sentence of the summary
HEADLINES = {"none": "No fault found", "unclear": "Unclear"}


class Series:
    """The diagnoses of some files. A file that is refused does not cost the others theirs.

    Attributes
    ----------
    entries : list of dict
        For JSON: each file's facts or its error, in the order given.
    errors : list of str
        Why files were refused.
    findings : list of Finding
        In the order of time if there are `dates`, and otherwise in the order given.
    dates : dict of Finding to datetime
        Empty unless each name holds a date, and they are not all the same.
    is_trend : bool
        Whether the names differ in nothing but their dates, as those of one machine do.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        rpm: float,
        orders: Orders,
        *,
        fs: float | None = None,
        channel: str | None = None,
    ) -> None:
        self.entries: list[dict[str, Any]] = []
        self.errors: list[str] = []
        self.findings: list[Finding] = []
        # A page that is sent on should not show the folders above the files.
        home = os.path.commonpath([path.absolute().parent for path in paths])
        for path in paths:
            name = str(path.absolute().relative_to(home))
            try:
                signal = read(path, fs=fs, channel=channel)
                finding = Finding(name, signal, diagnose(signal.samples, signal.fs, rpm, orders))
            except UserError as error:
                message = f"{name}: {str(error).removeprefix(f'{path}: ')}"
                self.errors.append(printable(message))
                self.entries.append({"file": str(path), "error": message})
            else:
                finding.facts = {"file": str(path)} | finding.facts
                self.findings.append(finding)
                self.entries.append(finding.facts)
        self.dates, self.is_trend = _date(self.findings)
        if self.dates:
            self.findings.sort(key=self.dates.__getitem__)
        _flag_stopped(self.findings)

    @property
    def running(self) -> list[Finding]:
        """The findings, without those of a stopped machine."""
        return [finding for finding in self.findings if not finding.facts["stopped"]]

    @property
    def faults(self) -> list[str]:
        """Each fault that any recording names, the most frequent first."""
        counts = Counter(fault for finding in self.findings for fault in finding.faults)
        return [fault for fault, _ in counts.most_common()]

    @property
    def verdict(self) -> str:
        """The most frequent fault. Without one, "none" only if every file says so."""
        if self.faults:
            return self.faults[0]
        cleared = all(finding.outcome == "none" for finding in self.running)
        return "none" if cleared and not self.errors else "unclear"

    def summary(self) -> list[str]:
        """Sentences that account for every file."""
        sentences = [self._where(fault) for fault in self.faults]
        outcomes = Counter(finding.outcome for finding in self.findings)
        for outcome in ("unclear", "none"):
            if outcomes[outcome]:
                share = f"{outcomes[outcome]} of {counted(len(self.running), 'recording')}"
                sentences.append(f"{HEADLINES[outcome]}: {share}.")
        if stopped := [finding for finding in self.findings if finding.facts["stopped"]]:
            sentences.append(f"Left out, as the machine seems stopped: {_listed(stopped)}.")
        if self.errors:
            sentences.append(f"Not diagnosed: {counted(len(self.errors), 'file')}.")
        return sentences

    def rows(self) -> list[dict[str, Any]]:
        """A table of the findings, with the dates that were read from their names."""
        rows = [finding.row() for finding in self.findings]
        if not self.dates:
            return rows
        return [
            {"date": self._when(finding)} | row
            for finding, row in zip(self.findings, rows, strict=True)
        ]

    def _when(self, finding: Finding) -> str:
        if any(date.second for date in self.dates.values()):
            return f"{self.dates[finding]:%Y-%m-%d %H:%M:%S}"
        if any(date.hour or date.minute for date in self.dates.values()):
            return f"{self.dates[finding]:%Y-%m-%d %H:%M}"
        return f"{self.dates[finding]:%Y-%m-%d}"

    def _where(self, fault: str) -> str:
        running = self.running
        damaged = [finding for finding in running if fault in finding.faults]
        share = (
            f"{PARTS[fault].capitalize()}: {len(damaged)} of {counted(len(running), 'recording')}"
        )
        since = len(running)
        while since and fault in running[since - 1].faults:
            since -= 1
        if self.is_trend and len(running[since:]) > 1:
            return f"{share}, and every one since {self._when(running[since])}."
        return f"{share} ({_listed(damaged)})."


def headline(verdict: str, faults: Sequence[str]) -> str:
    """A verdict in words, with every fault that was named."""
    if faults:
        return "Damaged " + " and ".join(PARTS[fault] for fault in faults)
    return HEADLINES[verdict]


def _date(findings: list[Finding]) -> tuple[dict[Finding, datetime], bool]:
    """Each finding's date, if all have one; and whether they are one sensor's, over time."""
    dated = {finding: date for finding in findings if (date := read_date(finding.name))}
    times = {date.time for date in dated.values()}
    if len(dated) < len(findings) or len(times) < 2:
        return {}, False
    machines = {date.rest for date in dated.values()}
    return {finding: date.time for finding, date in dated.items()}, len(machines) == 1


def _flag_stopped(findings: list[Finding]) -> None:
    """Flag recordings that are nearly silent beside the others, and show no fault and no shaft."""
    if not findings:
        return
    usual_rms = median(finding.facts["rms"] for finding in findings)
    for finding in findings:
        level = finding.facts["rms"] / usual_rms
        if level < STOPPED_LEVEL and not finding.faults and not finding.facts["rpm_measured"]:
            finding.facts["stopped"] = True
            finding.facts["notes"].append(
                f"Its level is {level:.1%} of the series' median, and it shows no turning shaft. "
                "The machine seems stopped, or the sensor off."
            )


def _listed(findings: list[Finding]) -> str:
    names = ", ".join(finding.name for finding in findings[:MOST_NAMED])
    others = len(findings) - MOST_NAMED
    return f"{names} and {others} more" if others > 0 else names
