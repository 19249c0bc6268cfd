"""The formats of measurement systems, which store each waveform with its axis: TDMS, UFF, LVM."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from bearingdx.data.files import labels, limits
from bearingdx.data.files.axes import signals_by_length
from bearingdx.data.files.channel import Channel, as_floats, filled_length, gathered
from bearingdx.data.files.grid import MAX_GAP

# The codes of universal data set 58, in its records 6 and 8.
UFF_GENERAL_FUNCTION = 0
UFF_TIME_RESPONSE = 1
UFF_TIME_AXIS = 17
UFF_UNSTATED_AXES = (0, 1)
LVM_DECIMALS = 6  # to which LabVIEW rounds a step, unless it writes an exponent


def _waveform(name: str, values: Any, step: float, axis: str, unit: str) -> Channel:
    """A channel with its step along an axis, whose name and unit may both be blank."""
    label = f"{axis or 'x'} ({unit})" if unit else axis
    channel = Channel(name, as_floats(values), refusal=labels.why_not_time(label))
    seconds = labels.time_unit(label)
    if not labels.gives_unit(label) and (not axis or labels.may_be_time(axis)):
        seconds = seconds or 1.0  # as all three formats define
    if seconds and 0 < step * seconds != 1:  # LabVIEW writes 1 s for "not set"
        channel.rates = (labels.round_rate(1 / (step * seconds)),)
    channel.is_waveform = bool(channel.rates or channel.refusal)
    return channel


def tdms(path: Path) -> list[Channel]:
    from nptdms import TdmsFile

    listed = TdmsFile.read_metadata(path).groups()
    n_samples = sum(len(stored) for group in listed for stored in group.channels())
    limits.check_memory(limits.PER_SAMPLE * n_samples)
    file = TdmsFile.read(path)
    groups = {}
    for group in file.groups():
        columns = []
        for stored in group.channels():
            values = stored[:]
            about = {**file.properties, **group.properties, **stored.properties}
            unit = about.get("unit_string", "")
            if values.dtype.kind == "M" and len(values):
                values = (values - values[0]) / np.timedelta64(1, "s")
                unit = "s"
            if values.dtype.kind in "fiu" and len(values) > 1:
                axis = about.get("wf_xname", ""), about.get("wf_xunit_string", "")
                column = _waveform(stored.name, values, float(about.get("wf_increment", 0)), *axis)
                column.rates += labels.rates_among(about)
                column.unit = unit
                columns.append(column)
        groups[group.name] = sorted(signals_by_length(columns), key=columns.index)
    return gathered(groups)


def _function(stored: dict[str, Any]) -> Channel:
    """One function of a universal file."""
    name, kind, axis_kind = stored["id1"], stored["func_type"], stored["abscissa_spec_data_type"]
    axis, unit = (
        "" if stored[field].upper() == "NONE" else stored[field]
        for field in ("abscissa_axis_lab", "abscissa_axis_units_lab")
    )
    if axis_kind == UFF_TIME_AXIS:
        axis = f"time {axis}".strip()
    step = stored["abscissa_inc"] if stored["abscissa_spacing"] else 0
    channel = _waveform(name, stored["data"].real, step, axis, unit)
    if not stored["abscissa_spacing"]:
        unit = unit or ("" if labels.time_unit(axis) else "s")
        channel.clocks = (Channel(axis or "time", stored["x"], unit=unit),)
    if kind != UFF_TIME_RESPONSE and (kind, axis_kind) != (UFF_GENERAL_FUNCTION, UFF_TIME_AXIS):
        channel.refusal = f"it holds {name!r} (function type {kind}), not a time signal"
    elif axis_kind not in (UFF_TIME_AXIS, *UFF_UNSTATED_AXES) and not channel.refusal:
        channel.refusal = f"{name!r} runs over an axis of type {axis_kind}: not a time signal"
    elif stored["data"].imag.any():
        channel.refusal = f"{name!r} holds complex numbers, not a time signal of real ones"
    return channel


def universal(path: Path) -> list[Channel]:
    import pyuff

    limits.check_memory(limits.PER_INSTRUMENT_BYTE * path.stat().st_size)
    file = pyuff.UFF(str(path))
    return [_function(file.read_sets(int(i))) for i in np.flatnonzero(file.get_set_types() == 58)]


@dataclass
class _Segment:
    """A block of an LVM file. A logging loop writes one at each turn."""

    channels: list[Channel]
    step: float
    offset: float  # of its first sample, in seconds
    written: float  # its date and time, in seconds; NaN if it gives none


def _segment(stored: dict[str, Any]) -> _Segment:
    def per_channel(field: str) -> list[Any]:
        """A header row's values, without the blanks that stand over time columns."""
        return [x for x in stored.get(field, []) if x != "" and x == x]

    steps, axes, units = map(per_channel, ("Delta_X", "X_Dimension", "X_Unit_Label"))
    channels: list[Channel] = []
    clocks: tuple[Channel, ...] = ()
    for name, values in zip(stored["Channel names"], stored["data"].T, strict=False):
        values = values[: filled_length(~np.isnan(values))]  # a channel may end before the others
        step = dict(enumerate(steps)).get(len(channels), 0)
        axis = dict(enumerate(axes)).get(len(channels), "")
        unit = dict(enumerate(units)).get(len(channels), "")
        if name == "X_Value":
            clocks = (Channel(name, values, unit=unit or "s"),) if len(values) else ()
        elif name != "Comment":
            if clocks and step < 10.0 ** (2 - LVM_DECIMALS) and step == round(step, LVM_DECIMALS):
                step = 0  # two digits are too few to set against the times
            channels.append(_waveform(name, values, step, axis, unit))
            channels[-1].clocks = clocks
    offsets = [*(clock.values[0] for clock in clocks), *per_channel("X0"), 0]
    written = np.nan
    if per_channel("Date") and per_channel("Time"):
        day = per_channel("Date")[0].replace("/", "-")
        with suppress(ValueError):
            written = datetime.fromisoformat(f"{day}T{per_channel('Time')[0]}Z").timestamp()
    return _Segment(channels, max(steps[:1], default=0), offsets[0], written)


def _elapsed(before: _Segment, after: _Segment) -> float:
    """The seconds between two segments' starts. Either their offsets or their dates advance."""
    return (after.offset - before.offset) or (after.written - before.written)


def _continues(before: _Segment, after: _Segment) -> bool:
    """Whether a segment holds the same channels as the one before, and starts where that ends."""
    forms = [[(x.name, x.rates, len(x.clocks)) for x in one.channels] for one in (before, after)]
    if not forms[0] or forms[0] != forms[1]:
        return False
    first = before.channels[0]
    if first.clocks:  # its times will show any samples that were dropped
        pause = _elapsed(before, after) - np.ptp(first.clocks[0].values)
        return bool(0 < pause <= (MAX_GAP + 1) * before.step)
    slack = before.step / 2
    if before.step == round(before.step, LVM_DECIMALS):
        slack += len(first.values) * 10.0**-LVM_DECIMALS / 2
    return abs(_elapsed(before, after) - len(first.values) * before.step) <= slack


def _joined(run: list[_Segment]) -> list[Channel]:
    """The channels of segments that follow each other without a break."""
    starts = np.cumsum([run[0].offset, *map(_elapsed, run, run[1:])])
    joined = []
    for parts in zip(*(segment.channels for segment in run), strict=True):
        whole = replace(parts[0], values=np.concatenate([part.values for part in parts]))
        if whole.clocks:
            shifts = starts - [segment.offset for segment in run]
            times = [x.clocks[0].values + shift for x, shift in zip(parts, shifts, strict=True)]
            whole.clocks = (replace(whole.clocks[0], values=np.concatenate(times)),)
        joined.append(whole)
    return joined


def labview(path: Path) -> list[Channel]:
    import lvm_read

    limits.check_memory(limits.PER_INSTRUMENT_BYTE * path.stat().st_size)
    # lvm_read.read would unpickle any file of the same name that lies beside this one.
    file = lvm_read.read_str(path.read_text(encoding="utf-8-sig", errors="replace"))
    runs: list[list[_Segment]] = []
    for segment in (_segment(file[n]) for n in range(file["Segments"])):
        if not runs or not _continues(runs[-1][-1], segment):
            runs.append([])
        runs[-1].append(segment)
    return gathered({f"segment {n}": _joined(run) for n, run in enumerate(runs)})
