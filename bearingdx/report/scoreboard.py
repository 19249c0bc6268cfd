"""What each paper's chapter concluded: its own box, the front page's cards and the README's."""

import json
import math
import re
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from bearingdx.experiment.statistics.intervals import Estimate
from bearingdx.report import page, tags
from bearingdx.report.claims import Claim
from bearingdx.report.job import Job
from bearingdx.report.verdicts import DEPENDS, NOT_COMPARABLE, NOT_JUDGED, VERDICTS
from bearingdx.settings import book_root

Summary = Mapping[str, Any]
README_SECTION = re.compile(r"(?<=<!-- verdicts -->\n).*(?=<!-- end of verdicts -->)", re.DOTALL)


def summarise(
    chapter: str,
    profile: str,
    sentence: str,
    conclusions: list[dict[str, Any]],
    claims: Sequence[Claim],
    *,
    headline: Claim | None,
    measured_on: str,
    leak_free: tuple[Estimate, str] | None,
) -> dict[str, Any]:
    """All that is shown of a chapter elsewhere, ready for JSON."""
    numbers = []
    if headline:
        if not measured_on and headline.verdict == NOT_COMPARABLE:
            measured_on = "other data"
        ours = f"Ours, on {measured_on}" if measured_on else "Ours"
        numbers.append({"title": "The paper", "value": tags.printed(headline.paper)})
        for finding in headline.findings:
            numbers.append(_number(ours, finding.ours, finding.reading))
        if leak_free:
            numbers.append(_number("With no leak", *leak_free))
    counts = Counter(claim.verdict for claim in claims)
    return {
        "chapter": chapter,
        "profile": profile,
        "sentence": " ".join(sentence.split()),
        "conclusions": conclusions,
        "headline": headline and {"claim": headline.text, "verdict": headline.verdict},
        "numbers": numbers,
        "counts": {verdict: counts[verdict] for verdict in VERDICTS},
    }


def _number(title: str, ours: Estimate, note: str) -> dict[str, str]:
    interval = "" if math.isnan(ours.low) else f"{ours.low:.1f} to {ours.high:.1f}"
    return {"title": title, "value": f"{ours.mean:.2f}", "interval": interval, "note": note}


def summaries(fresh: str | None = None) -> list[dict[str, Any]]:
    """What each paper's chapter concluded.

    Parameters
    ----------
    fresh : str, optional
        A folder in which the chapters have just run. By default the copies in ``book/verdicts``
        are read, which a test holds equal to a fresh run.

    Returns
    -------
    list of dict
        Each chapter's ``sentence``, ``conclusions``, main ``numbers`` and ``counts`` of verdicts.
    """
    stored = book_root() / "book" / "verdicts"
    paths = Path(fresh).glob("*/summary.json") if fresh else stored.glob("*.json")
    return [json.loads(path.read_text(encoding="utf-8")) for path in sorted(paths)]


def conclusion_list(conclusions: Sequence[Summary], url: str = "") -> str:
    """HTML for conclusions: each verdict, what the paper says, what we found, and a link."""
    items = []
    for conclusion in conclusions:
        chips = tags.chip(conclusion["verdict"])
        if conclusion["depends_on_reading"]:
            chips += f"<small>{DEPENDS}</small>"
        link = f'<a href="{url}#{conclusion["anchor"]}">{escape(conclusion["evidence"])}</a>'
        items.append(
            f"<li><div>{chips}</div><div><b>{page.inline(conclusion['says'])}</b> "
            f"{page.inline(conclusion['found'])} {link}</div></li>"
        )
    return f'<ul class="bdx-conclusions">{"".join(items)}</ul>'


def _numbers(summary: Summary) -> str:
    """HTML for the paper's main number, beside ours under each reading."""
    if not (headline := summary["headline"]):
        return ""
    cards = []
    for number in summary["numbers"]:
        notes = filter(None, [number.get("interval"), number.get("note")])
        cards.append(
            f"<div><span>{escape(number['title'])}</span><b>{escape(number['value'])}</b>"
            f"<small>{'<br>'.join(map(page.inline, notes))}</small></div>"
        )
    heading = f"{page.inline(headline['claim'])} {tags.chip(headline['verdict'] or NOT_JUDGED)}"
    return f'<p class="heading">{heading}</p><div class="cards">{"".join(cards)}</div>'


def _counts(summary: Summary) -> str:
    counts: Counter[str] = Counter(summary["counts"])
    return f"Its {counts.total()} single claims: {tags.tally(counts.elements())}"


def box(summary: Summary, findings: Sequence[str], download: str) -> str:
    """HTML for the top of a paper's chapter."""
    body = conclusion_list(summary["conclusions"]) + _numbers(summary)
    if findings:
        body += f'<p class="heading">We also found</p>{_bullets(findings)}'
    note = f"{_counts(summary)}<br>Profile: {summary['profile']} · {download}"
    body += f'<p class="bdx-note">{note}</p>'
    kicker = "The paper's conclusions, and our verdicts"
    return _card(summary["profile"], kicker, page.inline(summary["sentence"]), body)


def result_box(profile: str, sentence: str, findings: Sequence[str]) -> str:
    """HTML for the top of a chapter of our own."""
    return _card(profile, "Result", page.inline(sentence), _bullets(findings))


def _bullets(lines: Sequence[str]) -> str:
    items = "".join(f"<li>{page.inline(line)}</li>" for line in lines)
    return f'<ul class="beyond">{items}</ul>'


def _card(profile: str, kicker: str, lead: str, body: str) -> str:
    kicker = "A smoke test: no result" if profile == "smoke" else escape(kicker)
    top = f'<p class="kicker">{kicker}</p><p class="lead">{lead}</p>'
    return f'<div class="bdx-verdict">{top}{body}</div>'


def _heading(stem: str) -> tuple[str, str]:
    """A chapter's title, and its paper's authors: the text of its first link."""
    cells = json.loads((book_root() / "book" / "papers" / f"{stem}.ipynb").read_bytes())["cells"]
    text = next("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    link = re.search(r"\[([^]]+)\]\(http", text)
    return text.partition("\n")[0].lstrip("# "), link[1] if link else ""


def show_verdicts(job: Mapping[str, Any] | None = None) -> None:
    """Show a card for each paper.

    Parameters
    ----------
    job : dict, optional
        The notebook's parameter of that name.
    """
    asked = Job(**job or {})
    for summary in summaries(asked.chapters):
        title, authors = _heading(summary["chapter"])
        url = f"papers/{summary['chapter']}.{'html' if asked.static else 'ipynb'}"
        body = f"<p>{page.inline(summary['sentence'])}</p>"
        body += conclusion_list(summary["conclusions"], url)
        body += f'<p class="bdx-note">{_counts(summary)}</p>'
        page.show(_card(summary["profile"], authors, f'<a href="{url}">{escape(title)}</a>', body))


def readme_section() -> str:
    """The stored verdicts in Markdown."""
    lines = []
    for summary in summaries():
        title, authors = _heading(summary["chapter"])
        url = f"book/papers/{summary['chapter']}.ipynb"
        name = f"[{title.partition(':')[0]}]({url})"
        lines += ["", f"**{name}**, {authors}. {summary['sentence']}", ""]
        lines += ["| The paper concludes | Verdict | Evidence |", "|---|---|---|"]
        for conclusion in summary["conclusions"]:
            verdict = conclusion["verdict"]
            if conclusion["depends_on_reading"]:
                verdict += f"; {DEPENDS}"
            link = f"[{conclusion['evidence']}]({url}#{conclusion['anchor']})"
            lines.append(f"| {conclusion['says']} | {verdict} | {link} |")
    return "\n".join(lines) + "\n\n"


def publish(summary: Path, chapter: str) -> None:
    """Make a run's verdicts the stored ones, and bring the README's up to date."""
    shutil.copy(summary, book_root() / "book" / "verdicts" / f"{chapter}.json")
    if (readme := book_root() / "README.md").exists():
        text = README_SECTION.sub(lambda _: readme_section(), readme.read_text("utf-8"))
        readme.write_text(text, "utf-8")
