"""The shaft's changing speed, followed in the vibration itself.

When the speed changes, every line that the shaft drives moves by the same factor. On a logarithmic
axis of frequency that is a shift, so the frames of a spectrogram can be slid until they agree.
"""

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from bearingdx.errors import UserError
from bearingdx.signal.arrays import check_rate, check_signal
from bearingdx.signal.tracking import Rotation

FRAME_TURNS = 12
FEWEST_FRAMES = 6  # end to end; they overlap by half
MOST_FRAMES = 120  # a longer recording is looked at only now and then
SAMPLES_AT_ONCE = 2**17  # few enough to stay in the cache
LOWEST_ORDER = 0.7
HIGHEST_ORDER = 40
STEP = 0.002  # of the logarithmic axis
FURTHEST = 0.3  # from the middle frame's speed
FASTEST_CHANGE = 0.06  # from one frame to the next
STIFFNESS = 0.25  # what that change costs, as a share of a frame's usual agreement
PADDING = 4
FLOOR_CELLS = 24
NOISE_PEAK = 3  # powers over the floor up to this are taken for noise
ROUNDS = 3
SMOOTHING_FRAMES = 9
LEAST_AGREEMENT = 0.2  # frames of mere noise can be slid to less than half of this
LEAST_GAIN = 0.08  # in that agreement, over the one at a steady speed
LEAST_CHANGE = 0.03  # a bearing's slip moves its lines by less, while the shaft keeps its speed


def follow_speed(x: ArrayLike, fs: float, rpm: float) -> Rotation:
    """The shaft's angle over time, from the way that the signal's lines move.

    It follows a change from 3% up to 30% each way, and of up to 6% in six turns. It finds only
    how the speed changes: the mean is taken from `rpm`.

    Parameters
    ----------
    x : array, shape (n_samples,) or (n_channels, n_samples)
    fs : float
        Sample rate, in Hz.
    rpm : float
        The mean speed, in turns per minute. Within a factor of two, the result is right but for
        that factor.

    Returns
    -------
    Rotation
        With only two points, if the signal shows no change.
    """
    channels = np.atleast_2d(check_signal(x))
    fs = check_rate(fs)
    if not 0 < rpm < np.inf:
        raise UserError(f"The shaft speed must be a positive number of rpm, not {rpm}.")
    n = channels.shape[-1]
    duration_s = (n - 1) / fs
    steady = Rotation(np.array([0, duration_s]), np.array([0, duration_s * rpm / 60]))
    length = scipy.fft.prev_fast_len(int(min(FRAME_TURNS * 60 / rpm * fs, n / FEWEST_FRAMES)), True)
    if length < 8 * FLOOR_CELLS:
        return steady
    starts = np.linspace(0, n - length, min(2 * n // length - 1, MOST_FRAMES)).astype(int)
    batches = np.array_split(starts, min(len(starts) * length // SAMPLES_AT_ONCE + 1, len(starts)))
    picture = np.concatenate(
        [sum(_lines(row, some, length, rpm / 60 / fs) for row in channels) for some in batches]
    )

    shifts = _align(picture)
    if np.ptp(shifts) * STEP < LEAST_CHANGE:
        return steady
    needed = max(LEAST_AGREEMENT, _agreement(picture, 0 * shifts) + LEAST_GAIN)
    if not _agreement(picture, shifts) > needed:
        return steady
    smooth = scipy.signal.savgol_filter(STEP * shifts, min(SMOOTHING_FRAMES, len(shifts)), 2)
    times_s = np.linspace(0, duration_s, 4 * len(starts))
    log_speed = scipy.interpolate.make_interp_spline((starts + length / 2) / fs, smooth, k=1)
    turns = scipy.integrate.cumulative_trapezoid(np.exp(log_speed(times_s)), times_s, initial=0)
    return Rotation(times_s, turns * steady.turns[-1] / turns[-1])


def _lines(x: NDArray, starts: NDArray, length: int, turns_a_sample: float) -> NDArray:
    """How far each frame's tones and envelope lines stand out; shape (frames, 2, frequencies)."""
    fft = scipy.fft
    frames = sliding_window_view(x, length)[starts].astype(np.float64)
    frames -= frames.mean(1, keepdims=True)
    frames = (frames / (np.abs(frames).max() or 1)).astype(np.float32)
    shaft = turns_a_sample * length  # in cells
    top = int(np.clip(HIGHEST_ORDER * shaft, 2 * FLOOR_CELLS, length // 4))
    spectra = fft.rfft(frames)
    m = fft.next_fast_len(2 * top + 2, real=True)
    low_end = fft.irfft(spectra[:, : m // 2], m)
    white = spectra / np.maximum(np.abs(spectra), 1e-20)
    width = max(length // 8, top)
    bands = sliding_window_view(white, width, 1)[:, :: width // 2]
    power = np.abs(fft.ifft(bands, max(2 * width, m))) ** 2
    swings = fft.rfft(power)[..., : m // 2]
    swings[..., 0] = 0
    envelopes = fft.irfft(swings, m)

    taper = np.hanning(m).astype(np.float32)
    cells = np.exp(np.arange(np.log(max(LOWEST_ORDER * shaft, 2.5)), np.log(top), STEP))
    at = np.rint(PADDING * cells).astype(int)
    rows = []
    for signals in low_end[:, None], envelopes:
        power = np.abs(fft.rfft(signals * taper, PADDING * m)) ** 2
        excess = np.log(np.maximum(_over_floor(power)[..., at] / NOISE_PEAK, 1))
        rows.append(excess.mean(1) * signals.shape[1] ** 0.5)
    # A low line covers many steps of the axis, yet says least about the speed.
    return np.stack(rows, 1) * np.minimum(STEP * cells, 1) ** 0.5


def _over_floor(power: NDArray) -> NDArray:
    span = FLOOR_CELLS * PADDING
    pieces = sliding_window_view(power, span, -1)[..., :: span // 2, ::PADDING]
    floors = np.sort(pieces)[..., FLOOR_CELLS // 2] / np.log(2) + 1e-30
    nearest = np.rint(np.arange(power.shape[-1]) / (span // 2) - 1).astype(int)
    return power / floors[..., nearest.clip(0, floors.shape[-1] - 1)]


def _slid(picture: NDArray, shifts: NDArray) -> NDArray:
    reach = round(FURTHEST / STEP)
    padded = np.pad(picture, [(0, 0), (0, 0), (reach, reach)])
    views = sliding_window_view(padded, picture.shape[-1], -1)
    return views[np.arange(len(picture)), :, reach + shifts]


def _agreement(picture: NDArray, shifts: NDArray) -> float:
    """The mean correlation between frames that share no sample."""
    slid = _slid(picture, shifts).reshape(len(picture), -1)
    slid = slid - slid.mean()
    products = slid @ slid.T
    return float(products[np.triu_indices(len(slid), 2)].mean() / (products.diagonal().mean() or 1))


def _align(picture: NDArray) -> NDArray:
    """The shift of each frame at which it best fits the others. At first, the middle one."""
    fft = scipy.fft
    reach = round(FURTHEST / STEP)
    size = fft.next_fast_len(picture.shape[-1] + reach, real=True)
    spectra = fft.rfft(picture - picture.mean(), size)
    others = picture[len(picture) // 2][None]
    for _ in range(ROUNDS):
        products = (spectra * fft.rfft(others - others.mean(), size).conj()).sum(1)
        fits = np.roll(fft.irfft(products, size), reach, 1)[:, : 2 * reach + 1]
        shifts = _best_path(fits / (np.median(fits.max(1)) or 1)) - reach
        slid = _slid(picture, shifts)
        others = slid.sum(0) - slid
    return shifts


def _best_path(fits: NDArray) -> NDArray:
    """One column of each row, with the greatest sum less a cost for each move (Viterbi)."""
    most = round(FASTEST_CHANGE / STEP)
    moves = np.arange(-most, most + 1)
    costs = STIFFNESS * (moves / most) ** 2
    columns = np.arange(fits.shape[1])
    totals = np.full(fits.shape[1] + 2 * most, -np.inf)
    reachable = sliding_window_view(totals, len(moves))
    totals[most:-most] = fits[0]
    came_by = []
    for row in fits[1:]:
        offers = reachable - costs
        came_by.append(offers.argmax(1))
        totals[most:-most] = row + offers[columns, came_by[-1]]
    path = [int(totals.argmax()) - most]
    for chosen in reversed(came_by):
        path.append(path[-1] + moves[chosen[path[-1]]])
    return np.array(path[::-1])
