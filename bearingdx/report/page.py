"""Put things on the page, wherever it is: JupyterLab, Colab, the static book or a file."""

import base64
import inspect
import json
import re
import sys
import textwrap
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np
import plotly.graph_objects as go
from IPython.display import Markdown, display
from markdown_it import MarkdownIt

PLOTLY = "application/vnd.plotly.v1+json"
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
    """Show prose whose numbers are computed: ``say(f"It scores {score:.1f}%.")``."""
    display(Markdown(inspect.cleandoc(markdown)))


def source(*objects: Any) -> None:
    """List classes or functions from the code that really runs."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(thing)) for thing in objects)
    display(Markdown(f"````python\n{code}````"))


def style_element() -> str:
    """The style sheet of tables and figures, as HTML."""
    return f"<style>{asset('report.css')}{asset('verdicts.css')}</style>"


def html_bundle(html: str) -> dict[str, str]:
    """HTML as a notebook output. It brings its own style, which the built book strips."""
    return {"text/html": f'{style_element()}<div class="bdx">{html}</div>'}


def show(html: str, **options: Any) -> Any:
    """Display HTML."""
    return display(html_bundle(html), raw=True, **options)


def _halve(part: dict[str, Any]) -> dict[str, Any]:
    if part.get("dtype") == "f8":
        values = np.frombuffer(base64.b64decode(part["bdata"]))
        # Large values, such as time stamps, need their digits.
        if not (np.abs(values[np.isfinite(values)]) > 1e7).any():
            return part | {
                "dtype": "f4",
                "bdata": base64.b64encode(values.astype("f4").data).decode(),
            }
    return part


def plain(content: Any) -> dict[str, Any]:
    """A plotly figure, a string of HTML or anything that draws itself, as compact JSON."""
    if isinstance(content, go.Figure):
        figure = json.loads(content.to_json(), object_hook=_halve)
        figure["layout"].setdefault("height", 340)
        return figure
    return {"html": content if isinstance(content, str) else content._repr_html_()}


def bundle(drawn: dict[str, Any]) -> dict[str, Any]:
    """That JSON as an output for a live notebook."""
    if "html" in drawn:
        return html_bundle(drawn["html"])
    return {PLOTLY: drawn | {"config": {"displaylogo": False, "responsive": True}}}


def view(panels: list[dict[str, Any]], controls: Any = (), pool: Any = ()) -> str:
    """The HTML that ``figures.js`` turns into figures and controls."""
    data = json.dumps({"panels": panels, "controls": controls, "pool": pool}, separators=(",", ":"))
    safe = data.replace("<", "\\u003c")
    return f'<div class="bdx-view"><script type="application/json">{safe}</script></div>'


def still(drawings: list[dict[str, Any]]) -> str:
    """Figures with no controls, side by side where there is room."""
    if all("html" in drawing for drawing in drawings):
        return "".join(drawing["html"] for drawing in drawings)
    return view([{"uses": [], "states": [drawing]} for drawing in drawings])


def scripts(plotly_url: str = "") -> str:
    """The scripts that draw views; plotly.js is inline unless it has an address."""
    plotly = f' src="{plotly_url}">' if plotly_url else f">{asset('plotly.min.js')}"
    return f"<script{plotly}</script><script>{asset('figures.js')}</script>"


def colab_scripts(whole: bool) -> str:
    """Colab frames each output apart, so each needs plotly.js: `whole`, or from its usual CDN."""
    from plotly.offline import get_plotlyjs_version

    return scripts("" if whole else f"https://cdn.plot.ly/plotly-{get_plotlyjs_version()}.min.js")


def document(title: str, body: str) -> str:
    """A page of its own, which needs only ``plotly.min.js`` beside it."""
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        f'<meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
        f"<style>body{{font:16px/1.5 system-ui;max-width:52rem;margin:2rem auto;padding:0 1rem}}"
        f'</style>{style_element()}<div class="bdx">{body}</div>{scripts("plotly.min.js")}'
    )
