"""Controls that are ipywidgets with a kernel, and precomputed states in the static book."""

import inspect
import itertools
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from threading import Timer
from typing import Any

from bearingdx.errors import UserError, check_choice
from bearingdx.report import page
from bearingdx.report.theme import Style

MAX_STATES = 600
PATIENCE_S = 0.15  # after this long, the panels that are ready go ahead of a slow one
Panel = Callable[..., Any]


@dataclass
class Choice:
    """A menu, which starts at `value` or else at its first entry."""

    label: str
    values: Sequence[Any]
    value: Any = None

    def __post_init__(self) -> None:
        self.values = list(self.values)
        self.value = self.values[0] if self.value is None else self.value
        check_choice(self.label.lower(), self.value, self.values)


@dataclass
class Slider(Choice):
    """A slider over `values`.

    With a `step`, a live kernel offers every multiple of it, and a starting value off the grid
    joins the grid. Leave it out where only stored results can be shown.
    """

    step: float | None = None

    def __post_init__(self) -> None:
        if self.step and self.value is not None and self.value not in self.values:
            falling = self.values[0] > self.values[-1]
            self.values = sorted([*self.values, self.value], reverse=falling)
        super().__post_init__()

    def stops(self) -> list[Any]:
        """Where a live slider can rest, in the order of `values`."""
        if not self.step:
            return list(self.values)
        finite = [value for value in self.values if math.isfinite(value)]
        first, last = math.ceil(min(finite) / self.step), math.floor(max(finite) / self.step)
        fine = {round(i * self.step, 9) for i in range(first, last + 1)}
        return sorted({*self.values} | fine, reverse=self.values[0] > self.values[-1])


def uses(panel: Panel, controls: Mapping[str, Choice]) -> list[str]:
    """The controls that a panel names as arguments: only they multiply its states."""
    return [name for name in controls if name in inspect.signature(panel).parameters]


def opening(panel: Panel, controls: Mapping[str, Choice]) -> Any:
    """What a panel shows before any control is moved."""
    return panel(**{name: controls[name].value for name in uses(panel, controls)})


def precomputed(panels: Sequence[Panel], controls: Mapping[str, Choice], style: Style) -> str:
    """HTML holding every state of every panel. Parts that repeat are stored once."""
    pool: dict[str, int] = {}

    def pooled(part: dict[str, Any]) -> dict[str, int]:
        return {key: pool.setdefault(json.dumps(value), len(pool)) for key, value in part.items()}

    packed = []
    for panel in panels:
        names = uses(panel, controls)
        if (count := math.prod(len(controls[name].values) for name in names)) > MAX_STATES:
            raise UserError(
                f"{names} make {count} states, and a page holds {MAX_STATES} for each panel. "
                "Offer fewer values, or split the panel into ones that take fewer controls."
            )
        states = []
        for values in itertools.product(*(controls[name].values for name in names)):
            state = page.plain(panel(**dict(zip(names, values, strict=True))))
            if "data" in state:
                state |= {"data": [*map(pooled, state["data"])], "layout": pooled(state["layout"])}
            states.append(state)
        packed.append({"uses": [list(controls).index(name) for name in names], "states": states})
    inputs = [
        {
            "label": control.label,
            "slider": isinstance(control, Slider),
            "values": [style.label(value, name) for value in control.values],
            "index": control.values.index(control.value),
        }
        for name, control in controls.items()
    ]
    return page.view(packed, inputs, [json.loads(part) for part in pool])


def live(
    panels: Sequence[Panel], controls: Mapping[str, Choice], first: list[Any], style: Style
) -> Any:
    """ipywidgets over the `first` drawings. Moving one redraws just the panels that take it."""
    import ipywidgets as w
    from anywidget import AnyWidget
    from traitlets import Unicode

    inputs = {}
    for name, control in controls.items():
        stops = control.stops() if isinstance(control, Slider) else control.values
        inputs[name] = (w.SelectionSlider if isinstance(control, Slider) else w.Dropdown)(
            options=[(style.label(value, name), value) for value in stops],
            value=control.value,
            description=control.label,
            style={"description_width": "initial"},
        )
        inputs[name].continuous_update = False

    # Redrawing in place is several times faster than replacing an Output widget's figure.
    class View(AnyWidget):
        _esm = page.asset("figures.js") + page.asset("widget.js")
        _css = page.asset("report.css")
        feed_id = Unicode().tag(sync=True)

    # An anywidget that takes over 2 s to start, as in a busy "Run All", drops every later message
    # from the kernel. So the figures travel in an ordinary widget, which is never displayed.
    figures, feed = list(first), w.Label(json.dumps(first))
    feed.on_msg(lambda *_: feed.send(page.asset("plotly.min.js")))
    view = View(feed_id=feed.model_id)
    view.feed = feed

    def send() -> None:
        feed.value = json.dumps(figures)

    def redraw(change: Any) -> None:
        (early := Timer(PATIENCE_S, send)).start()
        for i, panel in enumerate(panels):
            used = {name: inputs[name] for name in uses(panel, controls)}
            if change.owner in used.values():
                try:
                    figures[i] = page.plain(panel(**{k: knob.value for k, knob in used.items()}))
                except Exception as error:  # ipywidgets would hide it and leave the old figure up
                    figures[i] = page.plain(escape(f"{type(error).__name__}: {error}"))
        early.cancel()
        early.join()
        send()

    for knob in inputs.values():
        knob.observe(redraw, "value")
    return w.VBox([w.HBox(list(inputs.values()), layout={"flex_flow": "row wrap"}), view])
