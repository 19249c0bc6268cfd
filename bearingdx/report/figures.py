"""The figures that every chapter needs. Each is a plain plotly figure, to change as you like."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from bearingdx.report.intervals import estimate
from bearingdx.report.theme import ORANGE, Style
from bearingdx.signal.drawing import peaks

Signals = ArrayLike | Mapping[str, ArrayLike]
# On a light page and on a dark one, a larger value stands out more.
TRANSLUCENT_BLUES = [[0, "rgba(43,131,198,0.1)"], [1, "rgba(43,131,198,0.85)"]]


def _figure(traces: list[dict[str, Any]], x: Any, y: Any, title: str, **layout: Any) -> go.Figure:
    axes = [{"title": {"text": axis}} if isinstance(axis, str) else axis for axis in (x, y)]
    layout = {"xaxis": axes[0], "yaxis": axes[1], "showlegend": len(traces) > 1, **layout}
    if title:
        layout["title"] = {"text": title}
        layout.setdefault("legend", {"y": 0, "yref": "container", "yanchor": "bottom"})
    return go.Figure(traces, layout)


class Plots:
    """The figures, in a chapter's names and colours. A `Chapter` has one as its `plot`."""

    def __init__(self, style: Style | None = None) -> None:
        self.style = style or Style()

    def _signals(
        self, signals: Signals, step: float, x: str, y: str, title: str, height: int
    ) -> go.Figure:
        named = signals if isinstance(signals, Mapping) else {"signal": signals}
        traces = [
            {
                "y": np.asarray(named[name], np.float32),
                "x0": 0,
                "dx": step,
                "name": self.style.label(name),
            }
            | {"mode": "lines", "line": {"width": 1, "color": colour}}
            for name, colour in self.style.palette(named).items()
        ]
        return _figure(traces, x, y, title, height=height)

    def waveform(
        self,
        signals: Signals,
        fs: float,
        *,
        title: str = "",
        y: str = "Acceleration (g)",
        height: int = 240,
    ) -> go.Figure:
        """One signal against time, or several by name, the last on top."""
        ms = np.size(next(iter(signals.values())) if isinstance(signals, Mapping) else signals) < fs
        return self._signals(
            signals, (1000 if ms else 1) / fs, f"Time ({'m' * ms}s)", y, title, height
        )

    def spectrum(
        self,
        signals: Signals,
        fs: float,
        *,
        title: str = "",
        y: str = "Amplitude (g)",
        height: int = 240,
    ) -> go.Figure:
        """The one-sided amplitude spectrum of one signal, or of several of equal length by name."""
        named = signals if isinstance(signals, Mapping) else {"signal": signals}
        x = np.array(list(named.values()))
        amplitudes = np.abs(np.fft.rfft(x - x.mean(-1, keepdims=True))) * 2 / x.shape[-1]
        spectra = dict(zip(named, amplitudes, strict=True))
        return self._signals(spectra, fs / x.shape[-1], "Frequency (Hz)", y, title, height)

    def harmonics(
        self,
        hz: ArrayLike,
        heights: ArrayLike,
        rate_hz: float,
        *,
        between: tuple[float, float] = (0, 450),
        title: str = "",
        y: str = "Amplitude",
        height: int = 240,
    ) -> go.Figure:
        """Part of an evenly spaced spectrum, with a stripe at each multiple of `rate_hz`."""
        hz = np.asarray(hz)
        shown = (hz >= between[0]) & (hz <= between[1])
        tallest, run = peaks(np.asarray(heights)[shown], 1000)
        figure = self._signals(tallest, run * (hz[1] - hz[0]), "Frequency (Hz)", y, title, height)
        stripe = {
            "type": "line",
            "y0": 0,
            "y1": 1,
            "yref": "paper",
            "layer": "below",
            "opacity": 0.35,
        }
        marks = np.arange(rate_hz, between[1], rate_hz).round(1).tolist()
        stripe["line"] = {"color": ORANGE, "width": 7}
        figure.data[0].x0 = hz[shown][0] + (run - 1) / 2 * (hz[1] - hz[0])
        return figure.update_layout(
            shapes=[stripe | {"x0": at, "x1": at} for at in marks if at > between[0]],
            xaxis_range=between,
            yaxis_rangemode="tozero",
        )

    def confusion(self, runs: pd.DataFrame, *, title: str = "") -> go.Figure:
        """The runs' confusion matrices added up, in percent of each true class."""
        counts = np.sum([np.asarray(matrix) for matrix in runs["confusion"]], axis=0)
        names = [
            self.style.label(name).replace(" race", "") for name in runs["class_names"].iloc[0]
        ]
        percent = 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1)
        cells = {
            "type": "heatmap",
            "z": [
                [round(value) if value >= 0.5 else None for value in row]
                for row in percent.tolist()
            ],
            **{"x": names, "y": names, "zmin": 0, "zmax": 100, "xgap": 1, "ygap": 1},
            **{
                "colorscale": TRANSLUCENT_BLUES,
                "showscale": False,
            },
            **{"texttemplate": "%{z}", "textfont": {"size": 10}, "hoverongaps": False},
            "hovertemplate": "%{z}% of %{y} taken for %{x}<extra></extra>",
        }
        axis = {"type": "category", "showgrid": False, "dtick": 1, "tickfont": {"size": 11}}
        axis |= {"showline": True, "mirror": True}
        x = axis | {"title": {"text": "Predicted"}, "tickangle": -45}
        y = axis | {"title": {"text": "True"}, "autorange": "reversed"}
        return _figure([cells], x, y, title, height=230 + 15 * len(names), meta={"narrow": True})

    def _means(
        self, runs: pd.DataFrame, x: str, by: str | None, metric: str
    ) -> list[tuple[str, dict[str, Any]]]:
        """For each value of `by`, its colour and a trace of means with their 95% intervals."""
        groups = dict(list(runs.groupby(by, sort=False))) if by else {metric: runs}
        traces = []
        for key, colour in self.style.palette(groups).items():
            points = {at: estimate(part, metric) for at, part in groups[key].groupby(x, sort=False)}
            mean, low, high = np.array([(e.mean, e.low, e.high) for e in points.values()]).T
            error = {"array": high - mean, "arrayminus": mean - low, "thickness": 1.2, "width": 2}
            trace = {
                "x": list(points),
                "y": mean,
                "error_y": error,
                "name": self.style.of(runs).label(key, by or ""),
            }
            traces.append((colour, trace | {"marker": {"color": colour}, "yhoverformat": ".2f"}))
        return traces

    def bars(
        self,
        runs: pd.DataFrame,
        x: str,
        by: str | None = None,
        metric: str = "accuracy",
        *,
        title: str = "",
    ) -> go.Figure:
        """Means with 95% intervals for each value of `x`, one colour for each value of `by`."""
        traces = []
        for _, trace in self._means(runs, x, by, metric):
            if by is None and x == "model":
                trace["marker"] = {"color": list(self.style.palette(trace["x"]).values())}
            trace["error_y"]["color"] = "#6b7683"
            traces.append(
                trace
                | {"type": "bar", "x": [self.style.of(runs).label(at, x) for at in trace["x"]]}
            )
        axis = {"title": {"text": self.style.label(x) * (x != "model")}, "type": "category"}
        return _figure(traces, axis, self.style.label(metric), title, bargap=0.25)

    def lines(
        self,
        runs: pd.DataFrame,
        x: str,
        by: str | None = None,
        metric: str = "accuracy",
        *,
        title: str = "",
    ) -> go.Figure:
        """Means with 95% intervals along a numeric `x`. Clean data is left out."""
        finite = runs[np.isfinite(runs[x].astype(float))].sort_values(x, kind="stable")
        traces = [
            trace | {"mode": "lines+markers", "line": {"color": colour, "width": 2}}
            for colour, trace in self._means(finite, x, by, metric)
        ]
        return _figure(
            traces,
            self.style.label(x) + " (dB)" * x.endswith("snr_db"),
            self.style.label(metric),
            title,
        )

    def curves(
        self,
        runs: pd.DataFrame,
        names: str | Sequence[str] = "val_accuracy",
        by: str | None = None,
        *,
        title: str = "",
    ) -> go.Figure:
        """Training curves from the records, averaged over repeats, for each value of `by`."""
        names = [names] if isinstance(names, str) else names
        groups = dict(list(runs.groupby(by, sort=False))) if by else {"": runs}
        pairs = [(key, name) for key in groups for name in names]
        shades, traces = self.style.palette(groups if by else names), []
        for key, name in pairs:
            y = pd.DataFrame([record["history"][name] for record in groups[key]["record"]]).mean()
            text = [self.style.label(key, by)] * bool(by) if by else []
            text += [self.style.label(name)] * (len(names) > 1 or not by)
            dash = "dot" if by and name != names[0] else "solid"
            line = {"color": shades[key if by else name], "width": 2, "dash": dash}
            traces.append(
                {"x": y.index + 1, "y": y, "name": ", ".join(text), "mode": "lines", "line": line}
            )
        y_title = "Accuracy (%)" if "accuracy" in names[0] else "Loss" if "loss" in names[0] else ""
        return _figure(traces, "Epoch", y_title, title)

    def embedding(self, run: pd.DataFrame, *, title: str = "") -> go.Figure:
        """The stored t-SNE map of the first row's test windows, by true class."""
        row = run.iloc[0]
        points, classes = (np.array(row["test"]["embedding"][key]) for key in ("xy", "labels"))
        traces = [
            {
                "x": points[classes == i, 0],
                "y": points[classes == i, 1],
                "name": self.style.label(name),
            }
            | {"mode": "markers", "marker": {"size": 5, "color": colour, "opacity": 0.85}}
            | {"hoverinfo": "name"}
            for i, (name, colour) in enumerate(self.style.palette(row["class_names"]).items())
        ]
        axis = {"showticklabels": False, "showgrid": False, "showline": True, "mirror": True}
        legend = {"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top", "font": {"size": 10}}
        return _figure(traces, axis, axis, title, height=300, legend=legend)
