"""What each paper's chapter concluded: its cards, the front page's scoreboard and the README's."""

import json
import re
import shutil
from collections import Counter
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

from bearingdx.report import page, tables
from bearingdx.report.job import Job
from bearingdx.settings import book_root

Summary = Mapping[str, Any]


def summaries(fresh: str | None = None) -> list[dict[str, Any]]:
    """What each paper's chapter concluded.

    While the book is being built, these come from the chapters that have just run. At other times
    they are the copies in ``book/verdicts``, which a test holds equal to a fresh run.
    """
    stored = book_root() / "book" / "verdicts"
    paths = Path(fresh).glob("*/summary.json") if fresh else stored.glob("*.json")
    return [json.loads(path.read_text(encoding="utf-8")) for path in sorted(paths)]


def _place(summary: Summary) -> str:
    """The data behind our number. Data that is not the paper's is never left unnamed."""
    other = summary["headline"]["verdict"] == "not comparable"
    return summary["measured_on"] or ("other data" if other else "")


def cards(summary: Summary) -> str:
    """HTML for the paper's main number, ours, and ours under a leak-free split."""

    def card(name: str, mean: float | None, interval: Summary, note: str) -> tuple[str, str, str]:
        low, high = interval["low"], interval["high"]
        span = f"{low:.1f} to {high:.1f}<br>" if low is not None and low < high else ""
        return name, "–" if mean is None else f"{mean:.2f}", span + note

    claim, honest, place = summary["headline"], summary["leak_free"], _place(summary)
    ours = f"Ours, on {escape(place)}" if place else "Ours"
    boxes = [
        ("The paper", escape(tables.printed(claim["paper"])), page.inline(claim["claim"])),
        card(ours, claim["ours"], claim, tables.chip(claim["verdict"] or "not judged")),
    ]
    if honest["mean"] is not None:
        boxes.append(card("Leak-free", honest["mean"], honest, page.inline(honest["note"])))
    inner = (f"<div><span>{a}</span><b>{b}</b><small>{c}</small></div>" for a, b, c in boxes)
    return f'<div class="cards">{"".join(inner)}</div>'


def _heading(stem: str) -> tuple[str, str]:
    """A chapter's title, and its paper's authors: the text of its first link."""
    cells = json.loads((book_root() / "book" / "papers" / f"{stem}.ipynb").read_bytes())["cells"]
    text = next("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    link = re.search(r"\[([^]]+)\]\(http", text)
    return text.partition("\n")[0].lstrip("# "), link[1] if link else ""


def scoreboard(job: Job) -> str:
    """HTML with a card for each paper."""
    suffix, found = "html" if job.static else "ipynb", []
    for summary in summaries(job.chapters):
        counts, (title, authors) = Counter(summary["counts"]), _heading(stem := summary["chapter"])
        found.append(
            f'<div class="bdx-verdict"><p class="kicker">{escape(authors)}</p>'
            f'<p class="lead"><a href="papers/{stem}.{suffix}">{escape(title)}</a></p>'
            f"<p>{page.inline(summary['sentence'])}</p>{cards(summary)}"
            f"<p>{counts.total()} claims: {tables.tally(counts.elements())}</p></div>"
        )
    return "".join(found)


def readme_table() -> str:
    """The scoreboard in Markdown."""
    lines = ["| Paper | Its headline (%) | Ours | Verdict | In short |", "|---|--:|--:|---|---|"]
    for summary in summaries():
        stem, claim, place = summary["chapter"], summary["headline"], _place(summary)
        link = f"[{_heading(stem)[0].partition(':')[0]}](book/papers/{stem}.ipynb)"
        ours = f"{claim['ours']:.2f}" + f", on {place}" * bool(place)
        cells = link, claim["paper"], ours, claim["verdict"], summary["sentence"]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def publish(summary: Path, chapter: str) -> None:
    """Make a run's verdicts the stored ones, and bring the README's table up to date."""
    shutil.copy(summary, book_root() / "book" / "verdicts" / f"{chapter}.json")
    if (readme := book_root() / "README.md").exists():
        table = re.compile(r"(?<=## Scoreboard\n\n)(\|.*\n)+")
        readme.write_text(table.sub(lambda _: readme_table(), readme.read_text("utf-8")), "utf-8")
