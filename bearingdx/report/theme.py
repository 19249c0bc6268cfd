"""One look for the book: the plotly template, and a name and a colour for everything."""

import math
from collections.abc import Iterable, Mapping
from itertools import cycle
from numbers import Real
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import plotly.io as pio

from bearingdx.models.index import entry

# Okabe and Ito's colours, then Tol's: safe for colour-blind readers, on white and on black.
PALETTE = ["#2b83c6", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#8c7ae6", "#999933"]
PALETTE += ["#b04a7a", "#44aa99", "#8a6d4b", "#8b95a1"]
BLUE, ORANGE, GREEN, RED, PINK, _, VIOLET, OLIVE, _, TEAL, BROWN, GREY = PALETTE

#: Colours of models, faults and signals.
COLOURS: dict[Any, str] = {
    **{"cnn_kan": BLUE, "rcdae": RED, "tfpnet": VIOLET, "ghostnet": TEAL, "sparrow": GREEN},
    **{"cnn_1d": ORANGE, "kan": PINK, "kan_conv": OLIVE, "mlp": GREY, "wdcnn": BROWN},
    **{"healthy": GREEN, "inner_race": RED, "outer_race": BLUE, "ball": ORANGE, "roller": ORANGE},
    **{"inner": RED, "outer": BLUE, "cage": PINK, "compound": VIOLET},
    **{"inner_race_007": "#f4a582", "inner_race_014": RED, "inner_race_021": "#a3281e"},
    **{"outer_race_007": "#92c5de", "outer_race_014": BLUE, "outer_race_021": "#5a4fcf"},
    **{"ball_007": "#e8d25a", "ball_014": ORANGE, "ball_021": BROWN},
    **{"clean": BLUE, "noisy": GREY, "denoised": RED, "paper": GREY},
}

#: Names of columns and values. Models bring their own titles.
NAMES: dict[Any, str] = {
    **{"accuracy": "Accuracy (%)", "balanced_accuracy": "Balanced accuracy (%)", "f1": "F1 (%)"},
    **{"precision": "Precision (%)", "recall": "Recall (%)", "fpr": "FPR (%)"},
    **{"train_s": "Training time (s)", "snr_db": "SNR", "test_snr_db": "Test SNR"},
    **{"val_accuracy": "Validation accuracy", "val_loss": "Validation loss"},
    **{"n_test": "Test windows", "n_independent": "Independent test windows"},
}

_AXIS = {"gridcolor": "rgba(128,140,155,.18)", "linecolor": "rgba(128,140,155,.6)"}
_AXES = {
    **_AXIS,
    "zeroline": False,
    "automargin": True,
    "title": {"standoff": 8, "font": {"size": 13}},
}
pio.templates["bearingdx"] = go.layout.Template(
    layout={
        "font": {
            "family": "-apple-system, Segoe UI, Roboto, Helvetica, Arial, sans-serif",
            "size": 12,
            "color": "#2a313b",
        },
        "colorway": PALETTE,
        "colorscale": {"sequential": "Viridis"},
        "xaxis": _AXES,
        "yaxis": _AXES,
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 10, "r": 10, "t": 36, "b": 10},
        "title": {"font": {"size": 14}, "x": 0.5},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "annotationdefaults": {"font": {"size": 13}},
    }
)
pio.templates.default = "bearingdx"


class Style:
    """A chapter's names and colours, on top of the book's.

    Parameters
    ----------
    names : dict, optional
        How columns of the runs, and their values, read.
    colours : dict, optional
        A colour for each model, class or signal.
    load_unit : str
        The unit of the data's operating conditions, such as "hp" or "rpm".
    """

    def __init__(
        self,
        names: Mapping[Any, str] | None = None,
        colours: Mapping[Any, str] | None = None,
        load_unit: str = "",
    ) -> None:
        self.names = {**NAMES, **(names or {})}
        self.colours = {**COLOURS, **(colours or {})}
        self.load_unit = load_unit

    def of(self, runs: pd.DataFrame) -> "Style":
        """This style with the load unit of the runs' data set.

        Parameters
        ----------
        runs : DataFrame

        Returns
        -------
        Style
        """
        units = set(runs["load_unit"].dropna()) if "load_unit" in runs else set()
        if not units:
            return self
        return Style(self.names, self.colours, units.pop() if len(units) == 1 else "")

    def label(self, value: Any, column: str = "") -> str:
        """How a column's name, or one of its values, reads.

        Parameters
        ----------
        value : object
        column : str
            The column that it is a value of, which gives a number its unit.

        Returns
        -------
        str

        Examples
        --------
        >>> Style(load_unit="hp").label(3, "load")
        '3 hp'
        """
        if isinstance(value, Real) and not isinstance(value, bool):
            return self._number(float(value), column)
        text = str(value)
        if text in self.names:
            return self.names[text]
        if column == "model" and (model := entry(text)) and model.title:
            return model.title
        return text[0].upper() + text[1:].replace("_", " ") if text.islower() else text

    def _number(self, x: float, column: str) -> str:
        text = f"{x:g}".replace("-", "−")
        if column.endswith("snr_db"):
            return "Clean" if math.isinf(x) else f"{text} dB"
        if column.endswith("load"):
            return f"{text} {self.load_unit}".strip()
        return text

    def describe(self, where: Mapping[str, list[Any]]) -> str:
        """A selection of runs, in words.

        Parameters
        ----------
        where : dict
            A list of values for each of some columns.

        Returns
        -------
        str
        """
        parts = []
        for column, values in where.items():
            text = " and ".join(self.label(value, column) for value in values)
            if column == "load" or all(isinstance(value, str) for value in values):
                parts.append(text)
            else:
                parts.append(f"{self.label(column).replace('Test', 'test')} {text}")
        return ", ".join(parts)

    def palette(self, keys: Iterable[Any]) -> dict[Any, str]:
        """A colour for each key: its own, or else one that no other key here has.

        Parameters
        ----------
        keys : iterable
            Models, classes or signals.

        Returns
        -------
        dict
        """
        own = {key: self.colours.get(key) for key in keys}
        spare = cycle([colour for colour in PALETTE if colour not in own.values()] or PALETTE)
        return {key: colour or next(spare) for key, colour in own.items()}
