"""Put things on the page, wherever it is: JupyterLab, Colab, the static book or a file."""

import base64
import inspect
import json
import re
import sys
import textwrap
from collections.abc import Sequence
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np
import plotly.graph_objects as go
from IPython.display import Markdown, display
from markdown_it import MarkdownIt

PLOTLY = "application/vnd.plotly.v1+json"
LONG_LISTING = 30  # lines; a longer one is folded in a live notebook
SINGLE_PRECISION_LIMIT = 1e7  # larger values, such as time stamps, need their digits
_FOLD_START = '<details class="bdx-source"><summary>'
_MARKDOWN = MarkdownIt("commonmark", {"html": False})


def is_colab() -> bool:
    """Whether this kernel is on Google Colab."""
    return "google.colab" in sys.modules


@cache
def asset(name: str) -> str:
    """The text of a script or style sheet."""
    folder = files("plotly") / "package_data" if "plotly" in name else files(__package__) / "static"
    return (folder / name).read_text(encoding="utf-8")


def inline(markdown: str) -> str:
    """A line of Markdown as HTML. Any HTML in it stays text."""
    text = re.sub(
        r"(?<=\d) (?=(dB|hp|rpm|k?Hz)\b)", "\N{NO-BREAK SPACE}", " ".join(markdown.split())
    )
    return _MARKDOWN.renderInline(text)


def say(markdown: str) -> None:
    """Show prose whose numbers are computed: ``say(f"It scores {score:.1f}%.")``.

    Parameters
    ----------
    markdown : str
        Its common indent is removed.
    """
    display(Markdown(inspect.cleandoc(markdown)))


def source(*objects: Any) -> None:
    """List classes or functions from the code that really runs.

    Parameters
    ----------
    *objects : class or function
        In JupyterLab, a listing of more than 30 lines starts folded.
    """
    code = "\n\n".join(textwrap.dedent(inspect.getsource(thing)) for thing in objects)
    listing = f"````python\n{code}````"
    if code.count("\n") > LONG_LISTING:
        names = ", ".join(thing.__name__ for thing in objects)
        listing = f"{_FOLD_START}The source of {names}</summary>\n\n{listing}\n\n</details>"
    display(Markdown(listing))


def unfolded(markdown: str) -> str:
    """Markdown without the fold that `source` may have put around it."""
    if not markdown.startswith(_FOLD_START):
        return markdown
    return markdown.partition("</summary>")[2].removesuffix("</details>")


def style_element() -> str:
    """The style sheet of tables and figures, as HTML."""
    return f"<style>{asset('report.css')}{asset('verdicts.css')}</style>"


def html_bundle(html: str) -> dict[str, str]:
    """HTML as a notebook output. It brings its own style, which the built book strips."""
    return {"text/html": f'{style_element()}<div class="bdx">{html}</div>'}


def show(html: str, **options: Any) -> Any:
    """Display HTML."""
    return display(html_bundle(html), raw=True, **options)


def _in_single_precision(part: dict[str, Any]) -> dict[str, Any]:
    """Halve the size of an array in plotly's JSON."""
    if part.get("dtype") != "f8":
        return part
    values = np.frombuffer(base64.b64decode(part["bdata"]))
    if (np.abs(values[np.isfinite(values)]) > SINGLE_PRECISION_LIMIT).any():
        return part
    return part | {"dtype": "f4", "bdata": base64.b64encode(values.astype("f4").data).decode()}


def plain(content: Any) -> dict[str, Any]:
    """A plotly figure, a string of HTML or anything that draws itself, as compact JSON."""
    if isinstance(content, go.Figure):
        figure = json.loads(content.to_json(), object_hook=_in_single_precision)
        figure["layout"].setdefault("height", 340)
        return figure
    return {"html": content if isinstance(content, str) else content._repr_html_()}


def bundle(drawn: dict[str, Any]) -> dict[str, Any]:
    """That JSON as an output for a live notebook."""
    if "html" in drawn:
        return html_bundle(drawn["html"])
    # On clear paper a figure suits either theme; report.css gives its text the theme's colour.
    # It must not be "responsive": JupyterLab would resize it to no height when it is shown again.
    layout = {"paper_bgcolor": "rgba(0,0,0,0)"} | drawn["layout"]
    return {PLOTLY: drawn | {"layout": layout, "config": {"displaylogo": False}}}


def frame(contents: Sequence[str]) -> str:
    """The boxes in which ``figures.js`` draws panels, each with the HTML that it holds at first."""
    boxes = "".join(f'<div class="wide"><div>{html}</div></div>' for html in contents)
    return f'<div class="bdx-legend"></div><div class="bdx-panels">{boxes}</div>'


def view(
    panels: list[dict[str, Any]],
    first: Sequence[dict[str, Any]],
    *,
    inputs: str = "",
    controls: Sequence[Sequence[str]] = (),
    pool: Sequence[Any] = (),
) -> str:
    """The HTML that ``figures.js`` turns into figures and controls.

    Parameters
    ----------
    panels : list of dict
        For each, the positions of the controls that it ``uses``, and its ``states``.
    first : list of dict
        What each panel shows at first. HTML among it is there without JavaScript, and for search.
    inputs : str
        The controls, as HTML.
    controls : list of lists of str
        How each control's values read.
    pool : list
        The parts that the states of figures refer to by position.
    """
    data = json.dumps({"panels": panels, "controls": controls, "pool": pool}, separators=(",", ":"))
    script = '<script type="application/json">' + data.replace("<", "\\u003c") + "</script>"
    boxes = frame([drawing.get("html", "") for drawing in first])
    all_html = all("html" in state for panel in panels for state in panel["states"])
    mark = "" if all_html else " data-plots"
    return f'<div class="bdx-view"{mark}>{script}{inputs}{boxes}</div>'


def has_plots(html: str) -> bool:
    """Whether HTML holds a view that needs plotly.js."""
    return 'class="bdx-view" data-plots' in html


def still(drawings: list[dict[str, Any]]) -> str:
    """Figures with no controls, side by side where there is room."""
    if all("html" in drawing for drawing in drawings):
        return "".join(drawing["html"] for drawing in drawings)
    return view([{"uses": [], "states": [drawing]} for drawing in drawings], drawings)


def _scripts(html: str, plotly_url: str | None) -> str:
    """The scripts that the views in some HTML need. plotly.js with no address is inline."""
    figures = f"<script>{asset('figures.js')}</script>" if "bdx-view" in html else ""
    if not has_plots(html):
        return figures
    if plotly_url:
        return f'<script src="{plotly_url}"></script>{figures}'
    return f"<script>{asset('plotly.min.js')}</script>{figures}"


def colab_scripts(html: str) -> str:
    """Colab frames each output apart, so each needs the scripts. Only controls carry plotly.js."""
    from plotly.offline import get_plotlyjs_version

    from_its_cdn = f"https://cdn.plot.ly/plotly-{get_plotlyjs_version()}.min.js"
    return _scripts(html, None if "bdx-controls" in html else from_its_cdn)


def document(title: str, body: str) -> str:
    """A page of its own, which needs only ``plotly.min.js`` beside it."""
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        f'<meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
        f"<style>body{{font:16px/1.5 system-ui;max-width:52rem;margin:2rem auto;padding:0 1rem}}"
        f'</style>{style_element()}<div class="bdx">{body}</div>{_scripts(body, "plotly.min.js")}'
    )
