"""Controls that are ipywidgets with a kernel, and precomputed states in the static book."""

import inspect
import itertools
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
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
    """A menu.

    Parameters
    ----------
    label : str
    values : sequence
        Its entries. A panel is called with the chosen one.
    value : optional
        The entry that it starts at; by default the first.
    """

    label: str
    values: Sequence[Any]
    value: Any = None

    def __post_init__(self) -> None:
        self.values = list(self.values)
        self.value = self.values[0] if self.value is None else self.value
        check_choice(self.label.lower(), self.value, self.values)


@dataclass
class Slider(Choice):
    """A slider.

    Parameters
    ----------
    label : str
    values : sequence of numbers
        Where it can rest, in rising or falling order.
    value : number, optional
        Where it starts; by default at the first.
    step : float, optional
        A live kernel also offers every multiple of this, and a starting value that is not among
        `values` joins them. Leave it out where only stored results can be shown.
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
        first = math.ceil(min(finite) / self.step)
        last = math.floor(max(finite) / self.step)
        fine = {round(i * self.step, 9) for i in range(first, last + 1)}
        return sorted({*self.values} | fine, reverse=self.values[0] > self.values[-1])


def uses(panel: Panel, controls: Mapping[str, Choice]) -> list[str]:
    """The controls that a panel names as arguments: only they multiply its states."""
    return [name for name in controls if name in inspect.signature(panel).parameters]


def opening(panel: Panel, controls: Mapping[str, Choice]) -> Any:
    """What a panel shows before any control is moved."""
    return panel(**{name: controls[name].value for name in uses(panel, controls)})


def precomputed(panels: Sequence[Panel], controls: Mapping[str, Choice], style: Style) -> str:
    """HTML holding every state of every panel. Parts of figures that repeat are stored once."""
    pool: dict[str, int] = {}

    def pooled(part: dict[str, Any]) -> dict[str, int]:
        return {key: pool.setdefault(json.dumps(value), len(pool)) for key, value in part.items()}

    packed = []
    first = []
    for panel in panels:
        names = uses(panel, controls)
        count = math.prod(len(controls[name].values) for name in names)
        if count > MAX_STATES:
            raise UserError(
                f"{names} make {count} states, and a page holds {MAX_STATES} for each panel. "
                "Offer fewer values, or split the panel into ones that take fewer controls."
            )
        settings = list(itertools.product(*(controls[name].values for name in names)))
        states = [page.plain(panel(**dict(zip(names, values, strict=True)))) for values in settings]
        first.append(states[settings.index(tuple(controls[name].value for name in names))])
        for state in states:
            if "data" in state:
                state["data"] = [pooled(trace) for trace in state["data"]]
                state["layout"] = pooled(state["layout"])
        packed.append({"uses": [list(controls).index(name) for name in names], "states": states})
    labels = [[style.label(value, name) for value in controls[name].values] for name in controls]
    inputs = "".join(map(_input, controls.values(), labels))
    return page.view(
        packed,
        first,
        inputs=f'<div class="bdx-controls">{inputs}</div>',
        controls=labels,
        pool=[json.loads(part) for part in pool],
    )


def _input(control: Choice, labels: list[str]) -> str:
    """A control as HTML. It is disabled until a script can answer it."""
    start = control.values.index(control.value)
    # Without autocomplete="off", Back restores the control, but not the figure that went with it.
    common = f'aria-label="{escape(control.label)}" autocomplete="off" disabled'
    if isinstance(control, Slider):
        shown = escape(labels[start])
        field = (
            f'<input type="range" min="0" max="{len(labels) - 1}" value="{start}" '
            f'aria-valuetext="{shown}" {common}><output>{shown}</output>'
        )
    else:
        options = "".join(
            f'<option value="{i}"{" selected" if i == start else ""}>{escape(label)}</option>'
            for i, label in enumerate(labels)
        )
        field = f"<select {common}>{options}</select>"
    return f"<label><span>{escape(control.label)}</span>{field}</label>"


def live(
    panels: Sequence[Panel], controls: Mapping[str, Choice], first: list[Any], style: Style
) -> Any:
    """ipywidgets over the `first` drawings. Moving one redraws just the panels that take it."""
    import ipywidgets
    from anywidget import AnyWidget
    from traitlets import Unicode

    # Redrawing in place is several times faster than replacing an Output widget's figure.
    class View(AnyWidget):
        _esm = page.asset("figures.js") + page.asset("widget.js")
        _css = page.asset("report.css") + page.asset("verdicts.css")
        frame = Unicode().tag(sync=True)
        feed_id = Unicode().tag(sync=True)

    class Box(ipywidgets.VBox):
        def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
            """A viewer that has no widgets, such as GitHub's, still shows the first tables."""
            html = "".join(drawing.get("html", "") for drawing in first)
            return super()._repr_mimebundle_(**options) | (page.html_bundle(html) if html else {})

    # An anywidget that takes over 2 s to start, as in a busy "Run All", drops every later message
    # from the kernel. So the figures travel in an ordinary widget, which is never displayed.
    drawings = list(first)
    feed = ipywidgets.Label(json.dumps(drawings))
    feed.on_msg(lambda *_: feed.send(page.asset("plotly.min.js")))
    view = View(frame=page.frame([""] * len(panels)), feed_id=feed.model_id)
    view.feed = feed
    inputs = {name: _widget(name, control, style) for name, control in controls.items()}

    def send() -> None:
        feed.value = json.dumps(drawings)

    def redraw(change: Any) -> None:
        send_early = Timer(PATIENCE_S, send)
        send_early.start()
        for i, panel in enumerate(panels):
            used = {name: inputs[name] for name in uses(panel, controls)}
            if change.owner in used.values():
                try:
                    drawings[i] = page.plain(panel(**{name: used[name].value for name in used}))
                except Exception as error:  # ipywidgets would hide it and leave the old figure up
                    drawings[i] = page.plain(escape(f"{type(error).__name__}: {error}"))
        send_early.cancel()
        send_early.join()
        send()

    for widget in inputs.values():
        widget.observe(redraw, "value")
    return Box([ipywidgets.HBox(list(inputs.values()), layout={"flex_flow": "row wrap"}), view])


def _widget(name: str, control: Choice, style: Style) -> Any:
    import ipywidgets

    if isinstance(control, Slider):
        stops = control.stops()
        make = partial(ipywidgets.SelectionSlider, continuous_update=False)
    else:
        stops = list(control.values)
        make = partial(ipywidgets.Dropdown, layout={"width": "max-content", "max_width": "100%"})
    return make(
        options=[(style.label(value, name), value) for value in stops],
        value=control.value,
        description=control.label,
        style={"description_width": "initial"},
    )
