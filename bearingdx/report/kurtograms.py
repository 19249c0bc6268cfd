"""Figures of kurtograms, and of the signals and bearings behind them."""

from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from bearingdx.report.figures import Plots, figure_of
from bearingdx.report.theme import BLUE, GREY, RED
from bearingdx.signal import Bearing, Kurtogram, drawing, envelope_spectrum, extract_band

MOST_COLUMNS = 128
OUTLINE_POINTS = 500
HARMONICS_SHOWN = 5.5
Case = tuple[NDArray, Kurtogram, float]


def outline(x: NDArray, fs: float, *, title: str = "", height: int = 280) -> go.Figure:
    """A long signal against time, by the extremes of short runs of samples.

    Parameters
    ----------
    x : array, shape (n_samples,)
    fs : float
        Sample rate, in Hz.
    title : str
    height : int
        In pixels.

    Returns
    -------
    plotly figure
    """
    ends, step = drawing.outline(x, OUTLINE_POINTS)
    line = {"y": ends, "x0": 0, "dx": step / 2 / fs, "mode": "lines", "line": {"width": 1}}
    return figure_of([line], "Time (s)", "Amplitude", title, height=height)


def kurtogram_map(found: Kurtogram, *, title: str = "") -> go.Figure:
    """A kurtogram, with a box round its best band.

    Parameters
    ----------
    found : Kurtogram
    title : str
        The best band is named after it.

    Returns
    -------
    plotly figure
    """
    values = found.values if len(found.frequencies_hz) <= MOST_COLUMNS else found.values[:, 1::3]
    step_hz = found.fs / 2 / values.shape[1]
    cells = {"type": "heatmap", "z": values.astype(np.float32), "x0": step_hz / 2, "dx": step_hz}
    cells |= {"zmin": 0, "colorscale": "Viridis", "colorbar": {"thickness": 10}}
    cells |= {"hovertemplate": "Kurtosis %{z:.2f}<extra></extra>"}
    best = found.best
    row = found.n_bands.index(round(found.fs / 2 / best.bandwidth_hz))
    box = {"x0": best.low_hz, "x1": best.high_hz, "y0": row - 0.5, "y1": row + 0.5}
    whole = np.flatnonzero(found.levels % 1 == 0)
    levels = {"title": {"text": "Level"}, "autorange": "reversed"}
    levels |= {"tickvals": whole, "ticktext": found.levels[whole]}
    title = f"{title} Best: {best.centre_hz:.1f} Hz, width {best.bandwidth_hz:.1f} Hz"
    shapes = [box | {"line": {"color": "#ff3b30"}}]
    return figure_of([cells], "Frequency (Hz)", levels, title, height=280, shapes=shapes)


def demodulation(case: Callable[..., Case], shown: int | None = None) -> list[Callable[..., Any]]:
    """Three panels: a kurtogram, the signal in its best band, and that band's envelope spectrum.

    Parameters
    ----------
    case : callable
        Takes the controls by name. Returns a signal, its kurtogram, and the fault's rate in Hz.
    shown : int, optional
        How many samples of the band to draw. By default, all.

    Returns
    -------
    list of callable
        For `Chapter.figure`.
    """

    @cache
    def figures(**controls: Any) -> list[go.Figure]:
        x, found, fault_hz = case(**controls)
        band = extract_band(x, found.fs, found.best)[:shown]
        lines = envelope_spectrum(x, found.fs, found.best)
        spectrum = Plots().harmonics(
            lines.frequencies_hz,
            lines.values,
            fault_hz,
            between=(0, HARMONICS_SHOWN * fault_hz),
            title=f"(c) Envelope spectrum; stripes every {fault_hz:.2f} Hz",
            y="Depth",
        )
        return [
            kurtogram_map(found, title="(a)"),
            outline(band, found.fs, title="(b) The signal in that band"),
            spectrum.update_layout(meta={"wide": True}),
        ]

    def panel(index: int) -> Callable[..., go.Figure]:
        return wraps(case)(lambda **controls: figures(**controls)[index])

    return [panel(index) for index in range(3)]


def contact_sheet(pictures: NDArray, names: Sequence[str]) -> go.Figure:
    """Colour pictures in a grid, with a name over each column.

    Parameters
    ----------
    pictures : array, shape (columns, rows, 3, height, width)
        From 0 to 1. They are drawn square.
    names : list of str

    Returns
    -------
    plotly figure
    """
    *_, height, width = pictures.shape
    gap = width // 16
    pixels = (255 * pictures).astype(np.uint8)
    spaced = np.pad(pixels, [(0, 0)] * 3 + [(0, 1), (0, gap)], constant_values=255)
    sheet = spaced.transpose(1, 3, 0, 4, 2).reshape(-1, len(names) * (width + gap), 3)
    image = {"type": "image", "z": sheet[:-1, :-gap], "dy": width / height, "hoverinfo": "skip"}
    centres = np.arange(len(names)) * (width + gap) + width / 2
    top = {"tickvals": centres, "ticktext": names, "side": "top", "showgrid": False}
    return figure_of([image], top, {"visible": False}, "", height=440)


def bearing_section(bearing: Bearing) -> go.Figure:
    """A bearing's races and rolling elements, to scale.

    Parameters
    ----------
    bearing : Bearing

    Returns
    -------
    plotly figure
    """

    def circle(x: float, y: float, radius: float, **line: Any) -> dict[str, Any]:
        corners = {"x0": x - radius, "x1": x + radius, "y0": y - radius, "y1": y + radius}
        return {"type": "circle", "line": line, **corners}

    ball = bearing.ball / bearing.pitch  # its radius, with the pitch circle's as 1
    shapes = [circle(0, 0, 1 + side * (ball + 0.06), color=GREY, width=9) for side in (-1, 1)]
    shapes.append(circle(0, 0, 1, color=GREY, width=1, dash="dot"))
    for angle in np.linspace(0, 2 * np.pi, bearing.n_elements, endpoint=False):
        shapes.append(circle(np.sin(angle), np.cos(angle), ball, color=BLUE))
    rulers = {"x": [-1, 1, None, -ball, ball], "y": [0, 0, None, 1, 1], "mode": "lines"}
    rulers |= {"line": {"color": RED}, "hoverinfo": "skip"}
    heights = {"Pitch diameter D": 0.13, "d": 1.1, "Inner race": -0.45, "Outer race": -1.47}
    words = [{"x": 0, "y": y, "text": text, "showarrow": False} for text, y in heights.items()]
    x = {"visible": False, "range": [-1.5, 1.5]}
    y = {"visible": False, "range": [-1.6, 1.4], "scaleanchor": "x"}
    return figure_of([rulers], x, y, "", shapes=shapes, annotations=words, height=300)
