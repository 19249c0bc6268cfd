"""Tell a file's time, index and frequency axes from its signals."""

import numpy as np

from bearingdx.data.files import labels
from bearingdx.data.files.channel import Channel, in_chunks

ONE_WAY = 10  # an axis takes over this many steps in its direction for each step back
MIN_STEPS = 8  # fewer may run one way by chance, which is believed of a first column alone


def _is_axis(column: Channel, first: bool) -> bool:
    """Whether a column runs one way, as no vibration does, or is named as nothing but time."""
    if labels.is_only_time(column.name):
        return True
    if column.is_waveform and not labels.may_be_time(column.label):
        return False
    rises = falls = 0
    for x in in_chunks(column.values, overlap=1):
        rises += int(np.count_nonzero(x[1:] > x[:-1]))
        falls += int(np.count_nonzero(x[1:] < x[:-1]))
    back, forth = sorted([rises, falls])
    return bool(forth > ONE_WAY * back and forth >= (2 if first else MIN_STEPS))


def signals(columns: list[Channel], axis_unit: str = "") -> list[Channel]:
    """The columns that are no axis, each with the clocks that apply to it.

    `axis_unit` is the unit that the file's settings give to an axis that has none of its own.
    """
    axes = {i: column for i, column in enumerate(columns) if _is_axis(column, first=i == 0)}
    for axis in axes.values():
        has_unit = labels.gives_unit(axis.label) or labels.time_unit(axis.label)
        if labels.may_be_time(axis.label) and not has_unit:
            axis.unit = axis_unit
    reasons = {i: labels.why_not_time(axis.label) for i, axis in axes.items()}
    timed = [i for i, axis in axes.items() if labels.may_be_time(axis.label) and not reasons[i]]
    leading = [i for rank, i in enumerate(axes) if i == rank]
    refusal = "" if timed else next(filter(None, (reasons[i] for i in leading)), "")
    found = {i: column for i, column in enumerate(columns) if i not in axes}
    for i, column in found.items():
        # Nearest on the left first: some exports give each channel a time column of its own.
        near = sorted(timed or leading, key=lambda at: (at > i, abs(at - i)))
        column.clocks = tuple(axes[at] for at in near)
        column.refusal = column.refusal or refusal
    return list(found.values())


def signals_by_length(vectors: list[Channel]) -> list[Channel]:
    """The same for loose vectors, where an axis applies only to those of its own length."""
    by_length: dict[int, list[Channel]] = {}
    for vector in vectors:
        by_length.setdefault(len(vector.values), []).append(vector)
    return [signal for columns in by_length.values() for signal in signals(columns)]
