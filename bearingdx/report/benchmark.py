"""The benchmark's scores as text, as a LaTeX table and as a vector figure."""

import io
import math
import textwrap

import pandas as pd

from bearingdx.report.tables import as_csv
from bearingdx.report.theme import GREY, RED

FILES = ("scores.csv", "scores.tex", "scores.pdf")
PANELS_ACROSS = 3
LABEL_WIDTH = 22  # characters
METRICS = {
    "accuracy": "accuracy",
    "f1": "macro F1",
    "balanced_accuracy_per_recording": "balanced accuracy per recording",
}
MARKS = {"ahead": r"$\downarrow$", "behind": r"$\uparrow$"}  # of the rival, beside the entrant
LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
}


def as_files(scores: pd.DataFrame, with_figure: bool = True) -> dict[str, bytes]:
    """The contents of `FILES`. The entrant is the model of the first row."""
    files = {
        "scores.csv": as_csv(scores.round(6)).encode(),
        "scores.tex": as_latex(scores).encode(),
    }
    return files | {"scores.pdf": as_pdf(scores)} if with_figure else files


def as_text(scores: pd.DataFrame) -> str:
    """A small table for each task, the best model first."""
    own = scores["model"].iloc[0]
    width = scores["model"].str.len().max()
    lines = []
    for task, rows in scores.groupby("task", sort=False):
        first = rows.iloc[0]
        lines.append(f"\n{task}: {METRICS[first['metric']]} on {first['data']}")
        lines.append(f"  {'':{width}}  score  95% interval   CPU s  {own} is")
        for row in rows.sort_values("score", ascending=False).itertuples():
            finding = f"{row.finding} ({row.lead:+.1f})" if row.finding else ""
            numbers = f"{row.score:5.1f}  {_interval(row, ' to '):>13}  {_cpu(row.cpu_s):>6}"
            lines.append(f"  {row.model:{width}}  {numbers}  {finding}".rstrip())
    if scores["p"].notna().any():
        lines.append("\nEach task's tests are corrected for their number.")
        lines.append(_pairing(scores))
    return "\n".join(lines).lstrip()


def as_latex(scores: pd.DataFrame) -> str:
    """A booktabs table: a row for each task, and a column for each model."""
    models = list(dict.fromkeys(scores["model"]))
    cells = {(row.task, row.model): row for row in scores.itertuples()}
    lines = [
        r"% Needs \usepackage{booktabs} and \usepackage{graphicx}.",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_caption(scores)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * len(models)}}}",
        r"\toprule",
        _row("Task", [_escaped(model) for model in models]),
        r"\midrule",
    ]
    for task in dict.fromkeys(scores["task"]):
        rows = [cells.get((task, model)) for model in models]
        means = [f"{row.score:.1f}{MARKS.get(row.finding, '')}" if row else "--" for row in rows]
        spans = [rf"{{\scriptsize {_interval(row, '--')}}}" if row else "" for row in rows]
        lines += [_row(_escaped(task), means), _row("", spans)]
    seconds = scores.groupby("model")["cpu_s"].agg(lambda s: s.mean(skipna=False))
    lines += [r"\midrule", _row("CPU seconds a run", [_cpu(seconds[model]) for model in models])]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", r"\end{table*}", ""])


def as_pdf(scores: pd.DataFrame) -> bytes:
    """A panel for each task, with each model's score and interval."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    models = list(dict.fromkeys(scores["model"]))
    tasks = scores.groupby("task", sort=False)
    across = min(tasks.ngroups, PANELS_ACROSS)
    down = math.ceil(tasks.ngroups / across)
    size_in = (1.4 + 1.9 * across, 0.3 + down * (0.55 + 0.17 * len(models)))
    # Journals refuse the default Type 3 fonts. A dollar in a name is not mathematics.
    with rc_context({"pdf.fonttype": 42, "font.size": 8, "text.parse_math": False}):
        figure = Figure(size_in, layout="constrained")
        panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
        for panel, (task, rows) in zip(panels, tasks, strict=False):
            for row in rows.itertuples():
                place = models.index(row.model)
                colour = GREY if place else RED
                panel.plot([row.low, row.high], [place, place], color=colour, linewidth=1.2)
                panel.plot(row.score, place, "o", color=colour, markersize=4, clip_on=False)
            panel.set_title(f"{task} (simulated)" if rows["simulated"].any() else task, size=9)
            panel.set_xlabel(textwrap.fill(f"{METRICS[rows['metric'].iloc[0]]} (%)", LABEL_WIDTH))
            panel.set_xlim(right=min(panel.get_xlim()[1], 100))
            panel.grid(axis="x", linewidth=0.3)
            panel.spines[["top", "right"]].set_visible(False)
        panels[0].set_yticks(range(len(models)), models)
        panels[0].set_ylim(len(models) - 0.5, -0.5)
        for panel in panels[tasks.ngroups :]:
            panel.remove()
        file = io.BytesIO()
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
    return file.getvalue()


def _caption(scores: pd.DataFrame) -> str:
    tasks = scores.drop_duplicates("task")
    others = tasks[tasks["metric"] != "accuracy"]
    buts = "".join(f"; {METRICS[row.metric]} for {row.task}" for row in others.itertuples())
    text = f"Scores in percent at the {scores['budget'].iloc[0]} budget, over their 95% intervals "
    text += f"(accuracy{buts}). Data: {'; '.join(dict.fromkeys(tasks['data']))}. "
    text += f"Arrows mark a model above or below {scores['model'].iloc[0]} "
    return (
        _escaped(text)
        + f"($p < 0.05$ after Holm's correction within each task). {_escaped(_pairing(scores))}"
    )


def _pairing(scores: pd.DataFrame) -> str:
    unpaired = ", ".join(dict.fromkeys(scores["model"][scores["paired"].eq(False)]))
    but = f", except some with {unpaired}, whose records keep no predictions" if unpaired else ""
    return f"The tests are paired{but}."


def _interval(row: pd.Series, between: str) -> str:
    return "" if math.isnan(row.low) else f"{row.low:.1f}{between}{row.high:.1f}"


def _cpu(seconds: float) -> str:
    return "n/a" if math.isnan(seconds) else f"{seconds:.1f}"


def _row(head: str, cells: list[str]) -> str:
    return " & ".join([head, *cells]) + r" \\"


def _escaped(text: str) -> str:
    return text.translate(str.maketrans(LATEX))
