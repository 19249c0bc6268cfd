"""The book's Sphinx extension: figures from one local plotly.js, and no link that leads nowhere."""

import os
from pathlib import Path
from typing import Any

from docutils import nodes

from bearingdx.report import page

SCRIPTS = ("plotly.min.js", "figures.js")
STYLES = ("report.css", "verdicts.css", "book.css")


def _configure(app: Any, config: Any) -> None:
    if cache := os.environ.get("BEARINGDX_EXECUTED"):  # `bearingdx book` has run the chapters
        config.nb_execution_mode, config.nb_execution_cache_path = "cache", cache
        skipped = os.environ["BEARINGDX_SKIPPED"].split(os.pathsep)
        config.nb_execution_excludepatterns = [name for name in skipped if name]
    config.bibtex_bibfiles = sorted(map(str, Path(app.srcdir, "book", "references").glob("*.bib")))
    options = config.html_theme_options
    if options.get("repository_url"):
        options |= {"use_repository_button": True, "use_issues_button": True}
    else:
        options["launch_buttons"] = {}


def _copy_assets(app: Any) -> None:
    if app.builder.format == "html":
        static = Path(app.outdir, "_static")
        static.mkdir(parents=True, exist_ok=True)
        for name in (*SCRIPTS, *STYLES):
            (static / name).write_text(page.asset(name), encoding="utf-8")


def _verdict_first(app: Any, tree: Any) -> None:
    """A notebook must set itself up before its verdict box; a reader wants the box first."""
    for raw in tree.findall(nodes.raw):
        if 'class="bdx-verdict"' in raw.astext():
            box = raw
            while not isinstance(box.parent, nodes.section | nodes.document):
                box = box.parent
            top = box.parent
            early = [n for n in top[: top.index(box)] if "cell" in n.get("classes", ())]
            for cell in early:
                top.remove(cell)
            end = next((i for i, n in enumerate(top) if isinstance(n, nodes.section)), len(top))
            top[end:end] = early
            return


def _add_scripts(app: Any, name: str, template: str, context: dict[str, Any], tree: Any) -> None:
    # Jupyter Book always loads Thebe, which we do not use, and twice over, which is an error.
    scripts = context["script_files"]
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename} {s.attributes}"]
    if 'class="bdx-view"' in context.get("body", ""):
        for script in SCRIPTS:
            app.add_js_file(script, loading_method="defer")


def _bare_field(app: Any, what: str, name: str, member: Any, skip: bool, options: Any) -> bool:
    """Leave out a named tuple's fields, which the class's own docstring explains."""
    return skip or str(getattr(member, "__doc__", "")).startswith("Alias for field")


def setup(app: Any) -> dict[str, bool]:
    """Register with Sphinx."""
    for style in STYLES:
        app.add_css_file(style, priority=900)
    app.connect("autodoc-skip-member", _bare_field)
    app.connect("config-inited", _configure, priority=100)
    app.connect("builder-inited", _copy_assets)
    app.connect("doctree-read", _verdict_first)
    app.connect("html-page-context", _add_scripts)
    return {"parallel_read_safe": True}
