"""The book's Sphinx extension: the chapters' outputs, local scripts and styles, and links."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from docutils import nodes

from bearingdx.report import page
from bearingdx.report.job import Job
from bearingdx.site import layout, notebooks
from bearingdx.site.references import cross_reference

STYLES = ("report.css", "verdicts.css", "book.css")
BLOCK_END = re.compile(r"</(?:div|li|p|summary|td|th)>")


def setup(app: Any) -> dict[str, bool]:
    """Register with Sphinx."""
    # The folder in which `bearingdx book` has run the chapters. Without one, Sphinx has them run.
    app.add_config_value("bearingdx_runs", "", "env")
    for style in STYLES:
        app.add_css_file(style, priority=900)
    app.add_js_file("book.js", loading_method="defer")
    app.connect("autodoc-skip-member", _is_bare_field)
    app.connect("config-inited", _configure, priority=100)
    app.connect("builder-inited", _copy_assets)
    app.connect("source-read", _read_chapter)
    app.connect("doctree-read", _verdict_first)
    app.connect("html-page-context", _finish_page)
    return {"parallel_read_safe": True}


def _configure(app: Any, config: Any) -> None:
    config.exclude_patterns += [f"book/**/{pattern}" for pattern in notebooks.DRAFTS]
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
        for name in ("plotly.min.js", "figures.js", "book.js", *STYLES):
            (static / name).write_text(page.asset(name), encoding="utf-8")


def _read_chapter(app: Any, docname: str, source: list[str]) -> None:
    """Give a notebook the outputs of this build's run, and never those that were saved in it."""
    path = Path(app.env.doc2path(docname))
    if path.suffix != ".ipynb":
        return
    notebook = nbformat.reads(source[0], 4)
    with TemporaryDirectory() as scratch:
        ran = Path(app.config.bearingdx_runs or scratch, path.stem, path.name)
        if not app.config.bearingdx_runs:
            notebooks.execute(path.stem, ran.parent, job=Job(static=True))
        cells_run = nbformat.read(ran, 4).cells if ran.exists() else []
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    code_run = [
        cell
        for cell in cells_run
        if cell.cell_type == "code" and "injected-parameters" not in layout.tags(cell)
    ]
    layout.clear(notebook)
    for cell, twin in zip(code, code_run, strict=bool(code_run)):
        cell.outputs = [_for_the_site(output) for output in twin.outputs]
    for cell in code:
        _name_fold(cell)
    source[0] = nbformat.writes(notebook)


def _for_the_site(output: Any) -> Any:
    """The site draws figures with its own script, has one style sheet, and folds by tags."""
    data = output.get("data", {})
    if page.PLOTLY in data:
        data.update(page.html_bundle(page.still([{"layout": {}, **data.pop(page.PLOTLY)}])))
    if "text/html" in data:
        html = data["text/html"].removeprefix(page.style_element())
        data["text/html"] = BLOCK_END.sub(r"\g<0> ", html)  # or search runs a row's words together
    if "text/markdown" in data:
        data["text/markdown"] = page.unfolded(data["text/markdown"])
    return output


def _name_fold(cell: Any) -> None:
    """Say what a fold holds. A wholly folded cell may say so itself, in an opening comment."""
    first_line = cell.source.partition("\n")[0]
    if "solution" in layout.tags(cell):
        content = " the solution"
    elif "parameters" in layout.tags(cell):
        content = " the parameters"
    elif "hide-cell" in layout.tags(cell) and first_line.startswith("# "):
        content = f": {first_line.removeprefix('# ').rstrip('.')}"
    else:
        return
    prompts = {"code_prompt_show": f"Show{content}", "code_prompt_hide": f"Hide{content}"}
    cell.metadata.setdefault("mystnb", prompts)


def _verdict_first(app: Any, tree: Any) -> None:
    """A notebook must set itself up before its verdict box; a reader wants the box first."""
    boxes = (raw for raw in tree.findall(nodes.raw) if 'class="bdx-verdict"' in raw.astext())
    box = next(boxes, None)
    if box is None:
        return
    while not isinstance(box.parent, nodes.section | nodes.document):
        box = box.parent
    section = box.parent
    set_up = [node for node in section[: section.index(box)] if "cell" in node.get("classes", ())]
    for cell in set_up:
        section.remove(cell)
    first_subsection = section.first_child_matching_class(nodes.section)
    end = len(section) if first_subsection is None else first_subsection
    section[end:end] = set_up


def _finish_page(app: Any, name: str, template: str, context: dict[str, Any], tree: Any) -> None:
    # Jupyter Book always loads Thebe, which we do not use, and twice over, which is an error.
    scripts = context["script_files"]
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename} {s.attributes}"]
    if context.get("page_source_suffix") != ".ipynb":
        return
    context["body"] = cross_reference(context["body"])
    if page.has_plots(context["body"]):
        app.add_js_file("plotly.min.js", loading_method="defer")
    app.add_js_file("figures.js", loading_method="defer")


def _is_bare_field(app: Any, what: str, name: str, member: Any, skip: bool, options: Any) -> bool:
    """Leave out a named tuple's fields, which the class's own docstring explains."""
    return skip or str(getattr(member, "__doc__", "")).startswith("Alias for field")
