"""Read a recording from a file, as an instrument or a person saved it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import EllipsisType

import numpy as np
from numpy.typing import NDArray

from bearingdx.data.files import formats
from bearingdx.data.files.channel import Channel, in_chunks
from bearingdx.data.files.clock import on_even_grid
from bearingdx.data.files.grid import RATE_TOLERANCE
from bearingdx.data.files.limits import check_size, prepare_for
from bearingdx.errors import UserError, is_out_of_memory

__all__ = ["RATE_TOLERANCE", "Signal", "read", "read_channels"]

MAX_LISTED = 64  # channels named in a message
PILE_UP = 3  # an extreme value this many times as common as the next one in is a limit


@dataclass(frozen=True, eq=False)
class Signal:
    """One channel of a file.

    Parameters
    ----------
    samples : array, shape (n_samples,)
        Finite and evenly spaced, in the file's own unit.
    fs : float
        Sample rate in Hz.
    channel : str
        The channel's name in the file.
    clipped : int
        How many samples lie on the recorder's upper or lower limit.
    notes : tuple of str
        What a user should be told: clipping, jitter, dropped samples, or rates that disagree.
    """

    samples: NDArray[np.floating]
    fs: float
    channel: str
    clipped: int
    notes: tuple[str, ...] = ()


def read(
    path: str | Path,
    *,
    fs: float | None = None,
    channel: str | int | None = None,
    compact: bool = False,
) -> Signal:
    """Read one channel from CSV or text, xlsx, MAT, NPY, WAV, TDMS, UFF 58 or LVM.

    Parameters
    ----------
    path : path
        The extension gives the format; an unknown one is read as text. At most 2 GB.
    fs : float, optional
        Sample rate in Hz, for a file that states none, or several. It must agree with one.
    channel : str or int, optional
        A channel's name, a word of its name, or its index from 0. Time and index columns are
        not counted. In a string, a number is a name before it is an index. Needed only if
        several channels vary.
    compact : bool
        Whether samples may stay float32, where the file holds no more. By default they are float64.

    Returns
    -------
    Signal

    Raises
    ------
    UserError
        Naming the file, the place and the cause, if the result would be a guess.
    """
    with _naming(path):
        return _signal(_choose(_channels(Path(path)), channel), fs, compact)


def read_channels(
    path: str | Path,
    *,
    fs: float | None = None,
    channels: Iterable[str | int | EllipsisType] | None = None,
    compact: bool = False,
) -> list[Signal]:
    """Read several channels of a file in one pass, each as `read` would.

    Parameters
    ----------
    path : path
        As for `read`.
    fs : float, optional
        Sample rate in Hz, as for `read`.
    channels : iterable of str or int, optional
        Each is a name, a word or an index. ``...``, the default, is every channel that varies.
    compact : bool
        As for `read`.

    Returns
    -------
    list of Signal
        In the order asked for, or else the file's. Their rates and lengths may differ.
    """
    with _naming(path):
        found = _channels(Path(path))
        chosen = []
        for wanted in [...] if channels is None else channels:
            chosen += _varying(found) if wanted is ... else [_choose(found, wanted)]
        return [_signal(channel, fs, compact) for channel in chosen]


@contextmanager
def _naming(path: str | Path) -> Iterator[None]:
    """Start each refusal with the file's name."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: {error}") from error.__cause__
    except MemoryError:
        raise UserError(
            f"{path}: there is not enough memory to read it. Close other programs, or export a "
            "shorter stretch or fewer channels."
        ) from None


def _channels(path: Path) -> list[Channel]:
    """Every time signal in a file. Spectra and the like are left out."""
    if not path.is_file():
        raise UserError("it is a folder. Name a file in it." if path.is_dir() else "no such file.")
    if not path.stat().st_size:
        raise UserError("it is empty. Export the recording again.")
    check_size(path.stat().st_size)
    prepare_for(path.stat().st_size)
    try:
        channels = formats.READERS.get(path.suffix.lower(), formats.text)(path)
    except UserError:
        raise
    except ModuleNotFoundError as error:
        raise UserError(f"this format needs {error.name}. Install bearingdx[formats].") from error
    except Exception as error:  # each library has its own errors for a damaged file
        if is_out_of_memory(error):
            raise MemoryError from error
        raise UserError(
            f"it cannot be read as {path.suffix or 'text'} ({str(error)[:200]}). "
            "Check that it is complete and has the right extension."
        ) from error
    if not channels:
        raise UserError(
            "it holds no time signal: no column or vector of real numbers, other than time or an "
            "index. Export the waveform, one channel per column."
        )
    if all(channel.refusal for channel in channels):
        raise UserError(f"{channels[0].refusal}. Export the waveform against time instead.")
    return [channel for channel in channels if not channel.refusal]


def _varying(channels: list[Channel]) -> list[Channel]:
    """The channels that vary; if none does, the first, so that it is refused by name."""
    return [channel for channel in channels if channel.varies()] or channels[:1]


def _matching(channels: list[Channel], wanted: str | int) -> list[Channel]:
    """The channels with this name; failing that, with this index or this word in their name."""
    text = str(wanted).strip()
    if isinstance(wanted, str):
        name = re.compile(rf"{re.escape(text)}( \(.*\))?" if text.isdecimal() else re.escape(text))
        if named := [channel for channel in channels if name.fullmatch(channel.name)]:
            return named
    if text.isdecimal():
        return channels[int(text) : int(text) + 1]
    word = re.compile(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])", re.IGNORECASE)
    return [channel for channel in channels if word.search(channel.name)]


def _choose(channels: list[Channel], wanted: str | int | None) -> Channel:
    fits = _varying(channels) if wanted is None else _matching(channels, wanted)
    if len(fits) == 1:
        return fits[0]
    if wanted is None:
        problem = "it has several channels"
    else:
        problem = f"{'several channels match' if fits else 'it has no channel'} {str(wanted)!r}"
    listed = ", ".join(f"{i} {channel.name!r}" for i, channel in enumerate(channels[:MAX_LISTED]))
    if len(channels) > MAX_LISTED:
        listed += f" and {len(channels) - MAX_LISTED} more"
    raise UserError(
        f"{problem}. Give a name or an index with --channel (channel= in Python): {listed}."
    )


def _signal(channel: Channel, fs: float | None, compact: bool) -> Signal:
    if fs is not None and not 0 < fs < np.inf:
        raise UserError(f"the sample rate must be a positive number of hertz, not {fs}.")
    channel.check_finite()
    if not channel.varies():
        raise UserError(f"{channel.name!r} never changes. Check the sensor and the channel.")
    timing = on_even_grid(channel, fs)
    notes = timing.notes
    if clipped := _clipped(channel.values):
        notes += (
            f"{clipped:,} of {len(channel.values):,} samples are clipped. Clipping flattens "
            "impacts and adds harmonics; record with a wider range if you can.",
        )
    samples = timing.samples if compact else np.require(timing.samples, float, ["C", "W"])
    return Signal(samples, timing.fs, channel.name, clipped, notes)


def _clipped(x: NDArray[np.floating]) -> int:
    """Count the samples on an extreme value that is far more common than the next one in."""

    def count(value: np.floating) -> int:
        return sum(int(np.count_nonzero(part == value)) for part in in_chunks(x))

    low, high = x.min(), x.max()
    mirrored = abs(high + low) < 1e-4 * high  # both ends of a range: then a pair is no chance
    total = 0
    for limit, inward, far_end in (low, np.min, high), (high, np.max, low):
        if (on_limit := count(limit)) > 1:
            nearest = [inward(part[part != limit], initial=far_end) for part in in_chunks(x)]
            next_in = count(inward(nearest))
            if on_limit >= PILE_UP * next_in or (mirrored and next_in == 1):
                total += on_limit
    return total
