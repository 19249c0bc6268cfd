"""Tie a chapter's page together: mentions of tables and figures become links, folds get names."""

import json
import re
from collections import Counter
from html import escape
from typing import Any

from bs4 import BeautifulSoup, NavigableString

NUMBER = r"\d+[a-z]?\b(?![.,]\d|%)"
#: "Table 4", "Figures 3a and 3b" or "Tables 5 to 8", but not "Table 2 of Zhang et al."
MENTION = re.compile(
    rf"\b(?P<kind>Table|Figure)(?:\s{NUMBER}|s\s{NUMBER}(?:(?:,\s|\s(?:and|to)\s|–){NUMBER})*)"
    r"(?!\sof\s(?:[A-Z]|$))"
)
NEVER_LINKED = ["a", "code", "h1", "h2", "h3", "h4", "option", "pre", "script", "style", "summary"]


def cross_reference(body: str) -> str:
    """A page's HTML, with its mentions linked, and each of its folds named for a screen reader.

    Examples
    --------
    >>> cross_reference('<p>Tables 4 and 5</p><figure id="table-4a"></figure>')
    '<p><a href="#table-4a">Tables 4</a> and 5</p><figure id="table-4a"></figure>'
    """
    soup = BeautifulSoup(body, "html.parser")
    targets = {element["id"] for element in soup.find_all(id=True)}
    _link_mentions(soup, targets)
    for script in soup.select(".bdx-view > script"):  # What a menu can bring up gets links too.
        view = json.loads(script.get_text())
        for panel in view["panels"]:
            for state in panel["states"]:
                if "html" in state:
                    part = BeautifulSoup(state["html"], "html.parser")
                    _link_mentions(part, targets)
                    state["html"] = str(part)
        script.string = json.dumps(view, separators=(",", ":")).replace("<", "\\u003c")
    _name_folds(soup)
    return str(soup)


def _link_mentions(soup: Any, targets: set[Any]) -> None:
    def link_each_number(mention: re.Match[str]) -> str:
        def link(part: re.Match[str]) -> str:
            name = f"{mention['kind'].lower()}-{part['number']}"
            for target in (name, f"{name}a"):  # "Table 3" opens on its first part.
                if target in targets:
                    return f'<a href="#{target}">{part[0]}</a>'
            return part[0]

        return re.sub(rf"(?:^\w+\s)?(?P<number>{NUMBER})", link, mention[0])

    for text in soup.find_all(string=MENTION):
        is_prose = type(text) is NavigableString and not text.find_parent(NEVER_LINKED)
        if is_prose and not text.find_parent(class_=["number", "math"]):
            linked = MENTION.sub(link_each_number, escape(text, quote=False))
            text.replace_with(BeautifulSoup(linked, "html.parser"))


def _name_folds(soup: Any) -> None:
    """Many folds read "Show the code". A screen reader also hears what each belongs to."""
    seen: Counter[tuple[str, str]] = Counter()
    for summary in soup.find_all("summary"):
        subject = _subject(summary)
        label = (summary.get_text(), subject)
        seen[label] += 1
        if seen[label] > 1:
            subject += f", part {seen[label]}"
        del summary["aria-label"]
        summary.append(soup.new_tag("span", string=f" ({subject})", **{"class": "visually-hidden"}))


def _subject(summary: Any) -> str:
    """The title of the table or figure that a fold belongs to, or else that of its section."""
    is_solution = summary.find_parent(class_="tag_solution")
    owner = summary.find_parent("figure") or summary.find_parent(class_="cell")
    title = owner.select_one(".bdx-caption b") if owner and not is_solution else None
    title = title or summary.find_previous(["h1", "h2", "h3"])
    return title.get_text().rstrip(".#")
