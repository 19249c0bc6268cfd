"""Band extraction, the squared envelope spectrum, and pre-whitening."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from bearingdx.errors import UserError
from bearingdx.signal import drawing
from bearingdx.signal.arrays import check_rate, check_signal, normalise


class Band(NamedTuple):
    """A range of frequencies. The best bands of a batch of kurtograms hold arrays.

    Attributes
    ----------
    centre_hz, bandwidth_hz : float or array
        Its middle and its whole width, in Hz.
    """

    centre_hz: Any
    bandwidth_hz: Any

    @property
    def low_hz(self) -> Any:
        """The lower edge, in Hz."""
        return self.centre_hz - self.bandwidth_hz / 2

    @property
    def high_hz(self) -> Any:
        """The upper edge, in Hz."""
        return self.centre_hz + self.bandwidth_hz / 2


@dataclass(frozen=True, eq=False, repr=False)
class EnvelopeSpectrum:
    """The spectrum of a squared envelope. It draws itself in a notebook.

    Attributes
    ----------
    frequencies_hz : array, shape (n_lines,)
        From zero to the band's width, the fastest modulation that the band can carry.
    values : array, shape (..., n_lines)
        Amplitudes over the envelope's mean, so they have no unit: ``1 + 0.3 cos`` gives 0.3.
    """

    frequencies_hz: NDArray
    values: NDArray

    def __repr__(self) -> str:
        return f"EnvelopeSpectrum({self.values.shape}, up to {self.frequencies_hz[-1]:.6g} Hz)"

    def _repr_svg_(self) -> str | None:
        return drawing.spectrum(self.frequencies_hz, self.values) if self.values.ndim == 1 else None


def cosine_transform(x: NDArray) -> NDArray:
    """The spectrum of ``x`` mirrored at its ends, which has no jump to leak into quiet bands."""
    extra = scipy.fft.next_fast_len(x.shape[-1], real=True) - x.shape[-1]
    return scipy.fft.dct(np.concatenate([x, x[..., : -extra - 1 : -1]], axis=-1), overwrite_x=True)


class Demodulator:
    """Any number of bands from one transform of a signal.

    Parameters
    ----------
    x : array, shape (..., n_samples)
        Floats or integers, in any unit.
    fs : float
        Sample rate, in Hz.
    """

    def __init__(self, x: ArrayLike, fs: float) -> None:
        x = check_signal(x)
        self.fs, self.n_samples = check_rate(fs), x.shape[-1]
        unit, self._peak = normalise(x, np.result_type(x.dtype, np.float32))
        self._lines = cosine_transform(unit)

    def _select(self, band: tuple[float, float] | None) -> slice:
        band = Band(*((self.fs / 4, self.fs / 2) if band is None else band))
        if np.ndim(band.low_hz):
            raise UserError("Give one band for all rows, or take the rows one at a time.")
        n, nyquist = self._lines.shape[-1], self.fs / 2
        if not -1e-9 * nyquist <= band.low_hz < band.high_hz <= (1 + 1e-9) * nyquist:
            raise UserError(
                f"The band from {band.low_hz:g} to {band.high_hz:g} Hz must lie between 0 and "
                f"{nyquist:g} Hz. A band is given as (centre, width)."
            )
        lines = slice(round(band.low_hz / nyquist * n), round(band.high_hz / nyquist * n))
        if lines.stop - lines.start < 8:
            raise UserError(f"A band {band.bandwidth_hz:g} Hz wide needs a longer signal.")
        return lines

    def filtered(self, band: tuple[float, float] | None) -> NDArray:
        """The part of the signal within a band, with no delay.

        Parameters
        ----------
        band : Band, (centre_hz, bandwidth_hz) or None
            None is the whole spectrum.

        Returns
        -------
        array, shape (..., n_samples)
            In the signal's own unit.
        """
        kept, lines = np.zeros_like(self._lines), self._select(band)
        kept[..., lines] = self._lines[..., lines]
        return scipy.fft.idct(kept, overwrite_x=True)[..., : self.n_samples] * self._peak

    def squared_envelope(self, band: tuple[float, float] | None = None) -> tuple[NDArray, float]:
        """A band's power over time.

        Parameters
        ----------
        band : Band, (centre_hz, bandwidth_hz) or None
            None is the whole spectrum.

        Returns
        -------
        power : array, shape (..., n_points)
            Scaled to a mean of one.
        fs : float
            Its sample rate, in Hz: about twice the band's width.
        """
        lines, n = self._lines[..., self._select(band)], self._lines.shape[-1]
        size = scipy.fft.next_fast_len(lines.shape[-1], real=True)
        analytic = scipy.fft.rfft(lines, 2 * size)[..., : round(size * self.n_samples / n)]
        power = analytic.real**2 + analytic.imag**2
        power /= np.maximum(power.mean(axis=-1, keepdims=True), np.finfo(power.dtype).tiny)
        return power, self.fs * size / n

    def envelope_spectrum(self, band: tuple[float, float] | None = None) -> EnvelopeSpectrum:
        """The squared envelope spectrum of a band; see the function of this name.

        Parameters
        ----------
        band : Band, (centre_hz, bandwidth_hz) or None
            None is the whole spectrum.

        Returns
        -------
        EnvelopeSpectrum
        """
        power, rate = self.squared_envelope(band)
        n = power.shape[-1]
        window = np.sin(np.linspace(0, np.pi, n, dtype=power.dtype)) ** 2
        size = scipy.fft.next_fast_len(2 * n, real=True)
        lines = scipy.fft.rfft((power - 1) * window, size)
        return EnvelopeSpectrum(np.fft.rfftfreq(size, 1 / rate), np.abs(lines) * (2 / window.sum()))


def extract_band(x: ArrayLike, fs: float, band: tuple[float, float]) -> NDArray:
    """Keep one band of a signal, with no delay, in the signal's own units.

    Parameters
    ----------
    x : array, shape (..., n_samples)
        Floats or integers, in any unit.
    fs : float
        Sample rate, in Hz.
    band : Band, or (centre_hz, bandwidth_hz)
        It must lie between 0 and ``fs / 2``.

    Returns
    -------
    array, shape (..., n_samples)
    """
    return Demodulator(x, fs).filtered(band)


def envelope_spectrum(
    x: ArrayLike, fs: float, band: tuple[float, float] | None = None
) -> EnvelopeSpectrum:
    """The squared envelope spectrum, in which repeated impacts show as a line and its harmonics.

    A Hann window and twofold zero padding keep each line's height within 4% of its amplitude.

    Parameters
    ----------
    x : array, shape (..., n_samples)
        Floats or integers. Their scale and offset do not matter.
    fs : float
        Sample rate, in Hz.
    band : Band, or (centre_hz, bandwidth_hz), optional
        Usually a kurtogram's ``best``. By default, the whole spectrum.

    Returns
    -------
    EnvelopeSpectrum
        Amplitudes over the envelope's mean, from 0 Hz to the band's width.

    Examples
    --------
    >>> t = np.arange(8000) / 8000
    >>> x = (1 + 0.2 * np.cos(2 * np.pi * 37 * t)) * np.sin(2 * np.pi * 2000 * t)
    >>> found = envelope_spectrum(x, 8000, (2000, 500))
    >>> float(found.frequencies_hz[found.values.argmax()])
    37.0
    """
    return Demodulator(x, fs).envelope_spectrum(band)


def prewhiten(x: ArrayLike) -> NDArray:
    """Cepstral pre-whitening: keep each frequency's phase and give all the same magnitude.

    Gear and shaft tones and resonances vanish, and impacts remain.

    Parameters
    ----------
    x : array, shape (..., n_samples)
        Floats or integers. Their scale and offset do not matter.

    Returns
    -------
    array, shape (..., n_samples)
        With zero mean and a power of about one.
    """
    x = check_signal(x)
    lines = scipy.fft.rfft(normalise(x, np.result_type(x.dtype, np.float32))[0], norm="ortho")
    size = np.abs(lines)
    lines /= np.maximum(size, np.finfo(size.dtype).eps ** 0.75)  # Rounding has no phase to keep.
    lines[..., 0] = 0
    return scipy.fft.irfft(lines, x.shape[-1], norm="ortho")
