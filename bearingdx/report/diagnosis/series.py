"""Diagnose any number of files, and sum them up by all their verdicts."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from pathlib import Path
from statistics import median
from typing import Any

from bearingdx.errors import UserError
from bearingdx.report.diagnosis.bearings import DescribedBearing, describe
from bearingdx.report.diagnosis.dates import read_date
from bearingdx.report.diagnosis.findings import Examination, Finding, printable
from bearingdx.report.diagnosis.trend import Trend, trend_of
from bearingdx.settings import worker_count
from bearingdx.signal import PARTS, Baseline, Bearing
from bearingdx.signal.diagnosis.verdict import check_enough_known
from bearingdx.signal.diagnosis.wording import counted

MOST_NAMED = 3  # files named in a sentence of the summary
FILES_FOR_WORKERS = 24  # fewer are done sooner than a worker starts
LARGEST_FOR_WORKERS = 100e6  # bytes; larger files are read one at a time, to spare memory
HEADLINES = {"none": "No fault found", "unclear": "Unclear"}
CAUSES = {
    "bearing": "The change is the bearing's.",
    "shaft": "The change is the shaft's, not the bearing's.",
    "unknown": "No fault's lines explain the change.",
}
Files = str | Path | Iterable[str | Path]


def diagnose_files(
    files: Files,
    rpm: float | None = None,
    bearing: Bearing | Sequence[float] | str | DescribedBearing | None = None,
    *,
    fs: float | None = None,
    channels: str | int | Sequence[str | int] = (),
    tach: str | int | None = None,
    pulses: int = 1,
    baseline: Files = (),
) -> "Series":
    """Diagnose files, as ``bearingdx diagnose`` does. One that is refused does not stop the rest.

    Parameters
    ----------
    files : path, or several
    rpm, bearing, pulses
        As for `bearingdx.signal.diagnose`.
    fs : float, optional
        The sample rate in Hz, of files that state none.
    channels : str or int, or several; optional
        Names or indices, or "all". Several give one verdict for each file.
    tach : str or int, optional
        The channel that holds a tachometer's pulses.
    baseline : path, or several; optional
        Recordings of the same machine when it was sound.

    Returns
    -------
    Series
    """
    described = describe(bearing)
    check_enough_known(rpm is not None or tach is not None, described.orders)
    if tach is None and pulses != 1:
        raise UserError("--pulses describes a tachometer. Name its channel with --tach.")
    wanted = [channels] if isinstance(channels, str | int) else list(channels)
    examination = Examination(rpm, described.orders, fs, wanted, tach, pulses)
    paths = _paths(files)
    if not paths:
        raise UserError("There is no file to diagnose. Name at least one.")
    sound = _baseline(_paths(baseline), examination)
    return Series(paths, _examine(paths, examination), described, sound)


class Series:
    """The diagnoses of some files, as `diagnose_files` gives them.

    Attributes
    ----------
    entries : list of dict
        What ``--json`` prints: each file's facts or its error, in the order given.
    errors : list of str
        Why files were refused.
    findings : list
        In the order of time if there are `dates`, and otherwise in the order given.
    dates : dict
        Each finding's. Empty unless each name holds a date, and they are not all the same.
    is_trend : bool
        Whether the names differ in nothing but their dates, as those of one machine do.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        outcomes: Iterable[Finding | str],
        bearing: DescribedBearing,
        baseline: Baseline | None,
    ) -> None:
        self.bearing = bearing
        self.has_baseline = baseline is not None
        self.entries: list[dict[str, Any]] = []
        self.errors: list[str] = []
        self.findings: list[Finding] = []
        for path, outcome in zip(paths, outcomes, strict=True):
            if baseline and isinstance(outcome, Finding):
                outcome = _compared(outcome, baseline)
            if isinstance(outcome, str):
                self.errors.append(printable(outcome))
                self.entries.append({"file": str(path), "error": outcome})
            else:
                outcome.facts = {"file": str(path)} | outcome.facts
                self.findings.append(outcome)
                self.entries.append(outcome.facts)
        self.dates, self.is_trend = _date(self.findings)
        if self.dates:
            self.findings.sort(key=self.dates.__getitem__)
        if not baseline:
            _flag_stopped(self.findings)

    def as_text(self) -> str:
        """What the command prints.

        Returns
        -------
        str
        """
        from bearingdx.report.diagnosis.text import as_text

        return as_text(self) if self.findings else "\n".join(self.errors)

    def as_page(self) -> str:
        """The report: one HTML page, with no script and nothing to fetch.

        Returns
        -------
        str
        """
        from bearingdx.report.diagnosis.page import as_page

        if not self.findings:
            raise UserError("\n".join(self.errors))
        return as_page(self)

    @property
    def trend(self) -> Trend | None:
        """The alarms against a baseline that last until the latest recording, if there are any."""
        alarms = _lasting(self.running, lambda finding: finding.facts.get("alarm", False))
        if not alarms:
            return None
        rises_db = [finding.facts["change"]["rise_db"] for finding in alarms]
        if not self.dates:
            return trend_of(alarms[0].name, range(len(alarms)), rises_db, "recording")
        days = [(self.dates[one] - self.dates[alarms[0]]) / timedelta(days=1) for one in alarms]
        return trend_of(self._when(alarms[0]), days, rises_db, "day")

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
        return "none" if self.running and cleared and not self.errors else "unclear"

    def summary(self) -> list[str]:
        """Sentences that account for every file."""
        sentences = [self._where(fault) for fault in self.faults]
        if self.has_baseline and self.running:
            sentences.insert(0, self._against_the_baseline())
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

    def _against_the_baseline(self) -> str:
        alarms = [finding for finding in self.running if finding.facts["alarm"]]
        share = f"{len(alarms)} of {counted(len(self.running), 'recording')}"
        trend = self.trend
        if not alarms:
            return "No change from the baseline."
        if not trend:
            return f"Changed from the baseline: {share} ({_listed(alarms)}), but not the last."
        sentence = f"Changed from the baseline: {share}, and every one since {trend.onset}."
        sentence += " " + CAUSES[alarms[-1].facts["change"]["cause"]]
        if trend.direction:
            sentence += f" The level is {trend.direction}: {trend.slope_db:+.1f} dB a {trend.per}."
        return sentence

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
        lasting = _lasting(running, lambda finding: fault in finding.faults)
        if self.is_trend and len(lasting) > 1:
            return f"{share}, and every one since {self._when(lasting[0])}."
        return f"{share} ({_listed(damaged)})."


def headline(verdict: str, faults: Sequence[str]) -> str:
    """A verdict in words, with every fault that was named."""
    if faults:
        return "Damaged " + " and ".join(PARTS[fault] for fault in faults)
    return HEADLINES[verdict]


def _lasting(findings: list[Finding], holds: Callable[[Finding], bool]) -> list[Finding]:
    """The latest findings, back to where something began to hold of every one."""
    return list(takewhile(holds, reversed(findings)))[::-1]


def _paths(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, str | Path) else [Path(file) for file in files]


def _examine(paths: list[Path], examination: Examination) -> list[Finding | str]:
    """Each file's finding, or why it was refused."""
    # A page that is sent on should not show the folders above the files.
    home = os.path.commonpath([path.absolute().parent for path in paths])
    jobs = [(examination, path, str(path.absolute().relative_to(home))) for path in paths]
    largest = max((path.stat().st_size for path in paths if path.is_file()), default=0)
    if len(jobs) < FILES_FOR_WORKERS or largest > LARGEST_FOR_WORKERS:
        return [_attempt(*job) for job in jobs]
    from joblib import Parallel, delayed

    # A worker may have been started in another folder.
    return Parallel(worker_count() or -1)(delayed(_attempt)(e, p.absolute(), n) for e, p, n in jobs)


def _attempt(examination: Examination, path: Path, name: str) -> Finding | str:
    try:
        return examination.of(path, name)
    except UserError as error:
        return f"{name}: {str(error).removeprefix(f'{path}: ')}"


def _baseline(paths: list[Path], examination: Examination) -> Baseline | None:
    if not paths:
        return None
    findings = []
    for outcome in _examine(paths, examination):
        if isinstance(outcome, str):
            raise UserError(f"The baseline cannot be used. {printable(outcome)}")
        findings.append(outcome)
    _flag_stopped(findings)
    return Baseline([finding.condition for finding in findings if not finding.facts["stopped"]])


def _compared(finding: Finding, baseline: Baseline) -> Finding | str:
    try:
        change = baseline.compare(finding.condition)._asdict()
    except UserError as error:
        return f"{finding.name}: {error}"
    finding.facts |= {"stopped": change.pop("stopped"), "alarm": change.pop("alarm")}
    finding.facts["change"] = change
    return finding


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
    usual_rms = median(finding.condition.rms for finding in findings)
    for finding in findings:
        if finding.condition.is_stopped_beside(usual_rms):
            level = finding.condition.rms / usual_rms
            finding.facts["stopped"] = True
            finding.facts["notes"].append(
                f"Its level is {level:.1%} of the series' median, and it shows no turning shaft. "
                "The machine seems stopped, or the sensor off."
            )


def _listed(findings: list[Finding]) -> str:
    names = ", ".join(finding.name for finding in findings[:MOST_NAMED])
    others = len(findings) - MOST_NAMED
    return f"{names} and {others} more" if others > 0 else names
