"""The figures that every chapter needs. Each is a plain plotly figure, to change as you like."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from bearingdx.experiment.statistics.intervals import estimate
from bearingdx.experiment.statistics.selection import as_list
from bearingdx.report.theme import ORANGE, Style
from bearingdx.signal.drawing import peaks

Signals = ArrayLike | Mapping[str, ArrayLike]
Trace = dict[str, Any]
# On a light page and on a dark one, a larger value stands out more.
TRANSLUCENT_BLUES = [[0, "rgba(43,131,198,0.1)"], [1, "rgba(43,131,198,0.85)"]]
MOST_POINTS = 1000
BOXED_AXIS = {"showgrid": False, "showline": True, "mirror": True}


def figure_of(traces: list[Trace], x: Any, y: Any, title: str, **layout: Any) -> go.Figure:
    """A figure of these traces. An axis is given by its title, or by all its settings."""
    for name, axis in [("xaxis", x), ("yaxis", y)]:
        layout[name] = {"title": {"text": axis}} if isinstance(axis, str) else axis
    layout.setdefault("showlegend", len(traces) > 1)
    if title:
        layout["title"] = {"text": title}
        layout.setdefault("legend", {"y": 0, "yref": "container", "yanchor": "bottom"})
    return go.Figure(traces, layout)


def _named(signals: Signals) -> Mapping[str, ArrayLike]:
    return signals if isinstance(signals, Mapping) else {"signal": signals}


class Plots:
    """The usual figures, in a chapter's names and colours. A `Chapter` has one as its `plot`.

    Every method returns a plotly figure. Its `title` stands above it, `x` and `y` name its axes
    unless they are said to be columns, and `height` is in pixels.

    Parameters
    ----------
    style : Style, optional
    """

    def __init__(self, style: Style | None = None) -> None:
        self.style = style or Style()

    def xy(
        self,
        at: ArrayLike,
        values: Signals,
        *,
        x: str = "",
        y: str = "",
        title: str = "",
        mode: str = "lines",
        height: int = 280,
    ) -> go.Figure:
        """Any curve, or several by name.

        Parameters
        ----------
        at : array, shape (n,)
        values : array, shape (n,), or dict of them
        mode : {"lines", "markers", "lines+markers"}
        """
        traces = self._lines(_named(values), width=2)
        for trace in traces:
            trace |= {"x": np.asarray(at), "mode": mode}
        return figure_of(traces, x, y, title, height=height)

    def waveform(
        self,
        signals: Signals,
        fs: float,
        *,
        title: str = "",
        y: str = "Acceleration (g)",
        height: int = 240,
    ) -> go.Figure:
        """Signals against time.

        Parameters
        ----------
        signals : array, shape (n,), or dict of them
            The last is on top.
        fs : float
            Sample rate, in Hz.
        """
        named = _named(signals)
        if np.size(next(iter(named.values()))) < fs:
            return self._evenly(named, 1000 / fs, "Time (ms)", y, title, height)
        return self._evenly(named, 1 / fs, "Time (s)", y, title, height)

    def spectrum(
        self,
        signals: Signals,
        fs: float,
        *,
        title: str = "",
        y: str = "Amplitude (g)",
        height: int = 240,
    ) -> go.Figure:
        """One-sided amplitude spectra.

        Parameters
        ----------
        signals : array, shape (n,), or dict of them
            Of equal length.
        fs : float
            Sample rate, in Hz.
        """
        named = _named(signals)
        x = np.array(list(named.values()))
        amplitudes = np.abs(np.fft.rfft(x - x.mean(-1, keepdims=True))) * 2 / x.shape[-1]
        spectra = dict(zip(named, amplitudes, strict=True))
        return self._evenly(spectra, fs / x.shape[-1], "Frequency (Hz)", y, title, height)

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
        """Part of a spectrum, with a stripe at each multiple of a rate.

        Parameters
        ----------
        hz, heights : array, shape (n,)
            The spectrum, at evenly spaced frequencies.
        rate_hz : float
        between : (float, float)
            The frequencies to show, in Hz.
        """
        hz = np.asarray(hz)
        step_hz = hz[1] - hz[0]
        shown = (hz >= between[0]) & (hz <= between[1])
        tallest, run = peaks(np.asarray(heights)[shown], MOST_POINTS)
        figure = self._evenly(_named(tallest), run * step_hz, "Frequency (Hz)", y, title, height)
        figure.data[0].x0 = hz[shown][0] + (run - 1) / 2 * step_hz
        stripe = {"type": "line", "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
        stripe |= {"opacity": 0.35, "line": {"color": ORANGE, "width": 7}}
        multiples = np.arange(rate_hz, between[1], rate_hz).round(1).tolist()
        stripes = [stripe | {"x0": at, "x1": at} for at in multiples if at > between[0]]
        return figure.update_layout(shapes=stripes, xaxis_range=between, yaxis_rangemode="tozero")

    def stacked(
        self, signals: Mapping[str, ArrayLike], step: float, *, x: str, title: str = ""
    ) -> go.Figure:
        """Signals one above another, each under its name and scaled to its own peak.

        Parameters
        ----------
        signals : dict of array, shape (n,)
        step : float
            From one value to the next, in the unit of `x`.
        """
        share = 1 / len(signals)
        traces, names, axes = [], [], {}
        for i, (name, colour) in enumerate(self.style.palette(signals).items()):
            top = 1 - i * share
            values = np.asarray(signals[name])
            levels = np.round(127 * values / np.abs(values).max()).astype(np.int8)  # a light page
            line = {"width": 1, "color": colour}
            traces.append({"y": levels, "dx": step, "yaxis": f"y{i + 1}", "line": line})
            axes[f"yaxis{i + 1}"] = {"domain": [max(top - share, 0), top - 0.08], "visible": False}
            place = {"x": 0, "y": top, "xref": "paper", "yref": "paper", "yanchor": "top"}
            names.append({"text": name, "showarrow": False, **place})
        bottom = {"title": {"text": x}, "anchor": f"y{len(signals)}"}
        layout = {"height": 400, "showlegend": False, "hovermode": False, "annotations": names}
        return figure_of(traces, bottom, axes.pop("yaxis1"), title, **layout | axes)

    def confusion(self, runs: pd.DataFrame, *, title: str = "") -> go.Figure:
        """The runs' confusion matrices added up, in percent of each true class.

        Parameters
        ----------
        runs : DataFrame
        """
        counts = np.sum([np.asarray(matrix) for matrix in runs["confusion"]], axis=0)
        percent = 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1)
        names = [self.style.label(n).replace(" race", "") for n in runs["class_names"].iloc[0]]
        cells: Trace = {
            "type": "heatmap",
            "z": [[round(x) if x >= 0.5 else None for x in row] for row in percent.tolist()],
            "x": names,
            "y": names,
            "hovertemplate": "%{z}% of %{y} taken for %{x}<extra></extra>",
        }
        cells |= {"zmin": 0, "zmax": 100, "colorscale": TRANSLUCENT_BLUES, "showscale": False}
        cells |= {"texttemplate": "%{z}", "textfont": {"size": 10}, "hoverongaps": False}
        cells |= {"xgap": 1, "ygap": 1}
        axis = BOXED_AXIS | {"type": "category", "dtick": 1, "tickfont": {"size": 11}}
        x = axis | {"title": {"text": "Predicted"}, "tickangle": -45}
        y = axis | {"title": {"text": "True"}, "autorange": "reversed"}
        return figure_of([cells], x, y, title, height=230 + 15 * len(names), meta={"narrow": True})

    def bars(
        self,
        runs: pd.DataFrame,
        x: str,
        by: str | None = None,
        metric: str = "accuracy",
        *,
        title: str = "",
    ) -> go.Figure:
        """Means as bars, with 95% intervals.

        Parameters
        ----------
        runs : DataFrame
        x, by, metric : column name
            A bar for each value of `x`, and a colour for each value of `by`.
        """
        label = self.style.of(runs).label
        traces = self._means(runs, x, by, metric)
        for trace in traces:
            if by is None and x == "model":
                trace["marker"] = {"color": list(self.style.palette(trace["x"]).values())}
            trace["error_y"]["color"] = "#6b7683"
            trace |= {"type": "bar", "x": [label(at, x) for at in trace["x"]]}
        axis = {"title": {"text": "" if x == "model" else label(x)}, "type": "category"}
        return figure_of(traces, axis, label(metric), title, bargap=0.25)

    def lines(
        self,
        runs: pd.DataFrame,
        x: str,
        by: str | None = None,
        metric: str = "accuracy",
        *,
        title: str = "",
    ) -> go.Figure:
        """Means along a numeric column, with 95% intervals.

        Parameters
        ----------
        runs : DataFrame
            Clean data, at an infinite SNR, is left out.
        x, by, metric : column name
            A point for each value of `x`, and a line for each value of `by`.
        """
        finite = runs[np.isfinite(runs[x].astype(float))].sort_values(x, kind="stable")
        traces = self._means(finite, x, by, metric)
        for trace in traces:
            trace |= {"mode": "lines+markers", "line": trace["marker"] | {"width": 2}}
        unit = " (dB)" if x.endswith("snr_db") else ""
        return figure_of(traces, self.style.label(x) + unit, self.style.label(metric), title)

    def curves(
        self,
        runs: pd.DataFrame,
        names: str | Sequence[str] = "val_accuracy",
        by: str | None = None,
        *,
        title: str = "",
    ) -> go.Figure:
        """Training curves from the records, averaged over repeats.

        Parameters
        ----------
        runs : DataFrame
        names : str or list of str
            Curves of the records' history, such as ``loss``.
        by : column name, optional
            A colour for each of its values.
        """
        names = as_list(names)
        groups = dict(list(runs.groupby(by, sort=False))) if by else {"": runs}
        colours = self.style.palette(groups if by else names)
        traces = []
        for key, group in groups.items():
            for name in names:
                mean = pd.DataFrame([record["history"][name] for record in group["record"]]).mean()
                words = [self.style.label(key, by)] if by else []
                if len(names) > 1 or not by:
                    words.append(self.style.label(name))
                dash = "dot" if by and name != names[0] else "solid"
                line = {"color": colours[key if by else name], "width": 2, "dash": dash}
                trace = {"x": mean.index + 1, "y": mean, "mode": "lines", "line": line}
                traces.append(trace | {"name": ", ".join(words)})
        y = "Accuracy (%)" if "accuracy" in names[0] else self.style.label(names[0])
        return figure_of(traces, "Epoch", y, title)

    def embedding(self, run: pd.DataFrame, *, title: str = "") -> go.Figure:
        """The stored t-SNE map of a run's test windows, by true class.

        Parameters
        ----------
        run : DataFrame
            Its first row is drawn.
        """
        row = run.iloc[0]
        stored = row["test"]["embedding"]
        return self.points(stored["xy"], stored["labels"], row["class_names"], title=title)

    def points(
        self, xy: ArrayLike, labels: ArrayLike, classes: Sequence[str], *, title: str = ""
    ) -> go.Figure:
        """A map of windows, by class.

        Parameters
        ----------
        xy : array, shape (n, 2)
        labels : array, shape (n,)
            Positions in `classes`.
        classes : list of str
        """
        traces = []
        for i, (name, colour) in enumerate(self.style.palette(classes).items()):
            x, y = np.asarray(xy)[np.asarray(labels) == i].T
            marker = {"size": 5, "color": colour, "opacity": 0.85}
            trace = {"x": x, "y": y, "mode": "markers", "marker": marker, "hoverinfo": "name"}
            traces.append(trace | {"name": self.style.label(name)})
        axis = BOXED_AXIS | {"showticklabels": False}
        legend = {"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top", "font": {"size": 10}}
        return figure_of(traces, axis, axis, title, height=300, legend=legend)

    def _lines(self, named: Mapping[str, ArrayLike], width: int) -> list[Trace]:
        traces = []
        for name, colour in self.style.palette(named).items():
            trace: Trace = {"y": np.asarray(named[name], np.float32), "mode": "lines"}
            trace |= {"name": self.style.label(name), "line": {"width": width, "color": colour}}
            traces.append(trace)
        return traces

    def _evenly(
        self, named: Mapping[str, ArrayLike], step: float, x: str, y: str, title: str, height: int
    ) -> go.Figure:
        traces = [trace | {"x0": 0, "dx": step} for trace in self._lines(named, width=1)]
        return figure_of(traces, x, y, title, height=height)

    def _means(self, runs: pd.DataFrame, x: str, by: str | None, metric: str) -> list[Trace]:
        """For each value of `by`, a trace of means with their 95% intervals."""
        groups = dict(list(runs.groupby(by, sort=False))) if by else {metric: runs}
        traces = []
        for key, colour in self.style.palette(groups).items():
            points = {at: estimate(part, metric) for at, part in groups[key].groupby(x, sort=False)}
            mean, low, high = np.array([(e.mean, e.low, e.high) for e in points.values()]).T
            error = {"array": high - mean, "arrayminus": mean - low, "thickness": 1.2, "width": 2}
            trace = {"x": list(points), "y": mean, "error_y": error, "yhoverformat": ".2f"}
            name = self.style.of(runs).label(key, by or "")
            traces.append(trace | {"name": name, "marker": {"color": colour}})
        return traces
