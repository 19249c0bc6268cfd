"""A chapter's tables, figures and verdicts, under its paper's own numbers."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from IPython.display import display

from bearingdx.errors import UserError, check_choice
from bearingdx.report import controls as widgets
from bearingdx.report import page, tables
from bearingdx.report.claims import Claim, read_claims
from bearingdx.report.figures import Plots
from bearingdx.report.job import DryRun, Job
from bearingdx.report.scoreboard import cards
from bearingdx.report.theme import Style
from bearingdx.report.verdicts import VERDICTS, Estimate
from bearingdx.settings import book_root

if TYPE_CHECKING:
    from bearingdx.experiment import Spec

Number = int | str


class Chapter:
    """Shows a chapter's results, and holds its paper's claims against them.

    Tables and figures take a `number`: the paper's (``4``), a part of one (``"6a"``), or a word
    for one of our own (``"splines"``). ``"4_time"`` is a variant of Table 4: it shows the paper's
    values and leaves the verdicts as they were. A `caption` says what to see; it takes Markdown.

    Parameters
    ----------
    name : str
        The notebook's stem. Its claims are in ``book/claims/<name>.csv``, if it has any.
    profile : str
        Under ``smoke``, grids are cut short, so claims may stay unjudged.
    """

    def __init__(
        self,
        name: str,
        profile: str = "book",
        *,
        retrain: bool = False,
        train_missing: bool = False,
        job: Mapping[str, Any] | None = None,
        names: Mapping[Any, str] | None = None,
        colours: Mapping[Any, str] | None = None,
        load_unit: str = "",
    ) -> None:
        check_choice("profile", profile, ("smoke", "book", "paper"))
        path = book_root() / "book" / "claims" / f"{name}.csv"
        self.name, self.profile = name, profile
        self.retrain = retrain
        self.train_missing = train_missing
        self.job = Job(**job or {})
        self.style = Style(names, colours, load_unit)
        self.label = self.style.label
        self.plot = Plots(self.style)
        self.claims = read_claims(path, self.style) if path.exists() else []
        self._parts: dict[str, dict[str, Any]] = {}
        self._box: Any = None

    def run(self, specs: "Iterable[Spec]") -> pd.DataFrame:
        """`bearingdx.experiment.run`, under this chapter's parameters."""
        from bearingdx.experiment import plan, run

        if self.job.dry_run:
            raise DryRun(f"{plan(specs, profile=self.profile, retrain=self.retrain)}.")
        return run(
            specs,
            profile=self.profile,
            retrain=self.retrain,
            train_missing=self.train_missing,
            stored_only=self.job.static,
            scheduler=self.job.scheduler,
        )

    def analyse(self, function: Callable[..., Any], **arguments: Any) -> Any:
        """`bearingdx.experiment.analyse`, under this chapter's parameters."""
        from bearingdx.experiment import analyse

        policy: dict[str, Any] = {
            "profile": self.profile,
            "retrain": self.retrain,
            "stored_only": self.job.static,
        }
        return analyse(function, **policy | arguments)

    def judge(
        self, item: str, runs: pd.DataFrame, *, comparable: bool | str | None = None
    ) -> list[Claim]:
        """Judge those claims of an item, such as ``table_4``, that these runs cover.

        Parameters
        ----------
        runs : DataFrame
            Any frame with the columns that the claims name. ``seed`` and ``fold`` mark repeats.
            Where training was cut short of the paper's, add ``shortened=True``.
        comparable : bool or "rankings"
            False for other data than the paper's; "rankings" judges only "A beats B".
            By default, true unless the runs say that they are simulated.
        """
        found = self._judged(item, runs, comparable)
        self.claims = [found.get(i, claim) for i, claim in enumerate(self.claims)]
        return list(found.values())

    def _judged(
        self, item: str, runs: pd.DataFrame, comparable: bool | str | None
    ) -> dict[int, Claim]:
        check_choice("comparable", comparable, (None, True, False, "rankings"))
        if comparable is None or self.profile == "smoke":
            comparable = not _simulated(runs) and comparable in (None, True)
        mine = {i: c for i, c in enumerate(self.claims) if c.item == item and c.paper}
        named = {name for c in mine.values() for name in (c.metric, *c.where, *c.versus)}
        slim = runs.filter([*named | {"seed", "fold", "n_independent", "shortened", "converged"}])
        found = {i: claim.judged(slim, comparable) for i, claim in mine.items()}
        return {i: claim for i, claim in found.items() if claim}

    def check(self, item: str, runs: pd.DataFrame, *, comparable: bool | str | None = None) -> None:
        """Judge claims that belong to no table or figure, and list them."""
        claims = self.judge(item, runs, comparable=comparable)
        listed = tables.claim_list(claims, "What the paper says of this:")
        page.show(f'<div class="bdx-follows">{listed}</div>')

    def table(
        self,
        number: Number,
        runs: pd.DataFrame,
        title: str,
        caption: str = "",
        *,
        rows: str | Sequence[str] = (),
        columns: str | Sequence[str] = (),
        metrics: str | Sequence[str] = "accuracy",
        mean: bool = False,
        extra: Sequence[str] = (),
        comparable: bool | str | None = None,
        simulated: bool = False,
    ) -> None:
        """Show a table, and judge its claims. Without `rows`, the frame is shown as it stands.

        Parameters
        ----------
        rows, columns : column name or list of them
            Their values, in order of appearance, head the rows and the columns.
        metrics : column name or list of them
            What the cells average.
        mean : bool
            Add the mean over the columns.
        extra : list of column names
            Shown once per row, such as ``parameters``.
        """
        item, stem, name = _names("table", number)
        claims = self._claims_for(item, stem, runs, comparable) if rows else []
        if rows:
            down, across, scores = (
                [x] if isinstance(x, str) else [*x] for x in (rows, columns, metrics)
            )
            html, tidy, rest = tables.pivot(
                runs, down, across, scores, mean=mean, extra=extra, claims=claims, style=self.style
            )
            notes = [tables.provenance(runs, down + across)]
        else:
            html, tidy, rest, notes = tables.listing(runs, self.style), runs, [], []
        notes.append(tables.download(f"{self.name}_{stem}", tidy))
        key = tables.key([claim for claim in claims if claim not in rest])
        html += f'<p class="bdx-note">{" · ".join(filter(None, notes))}{key}</p>'
        html += tables.claim_list(rest, "The paper also says:") * (item == stem)
        heading = _caption(name, title, caption, simulated or _simulated(runs))
        page.show(f"<figure>{heading}{html}</figure>")
        self._write(f"{stem}.csv", tables.as_csv(pd.concat(self._keep(stem, number, tidy))))

    def figure(
        self,
        number: Number,
        content: Any,
        title: str,
        caption: str,
        *,
        controls: Mapping[str, widgets.Choice] | None = None,
        runs: pd.DataFrame | None = None,
        comparable: bool | str | None = None,
        simulated: bool = False,
    ) -> None:
        """Show a figure with its caption.

        Parameters
        ----------
        content : plotly figure, HTML, anything with ``_repr_html_``, or a list of these
            A list is set side by side, and wraps on a phone. With `controls`, give functions that
            return them instead. Each is called with the controls that it names as arguments.
        runs : DataFrame, optional
            The runs behind it: their data and split are stated, and its claims are judged.
        simulated : bool
            Say in the title that the data is simulated. `runs` say so for themselves.
        """
        item, stem, name = _names("figure", number)
        panels = content if isinstance(content, list) else [content]
        below = _caption(name, title, caption, simulated or (runs is not None and _simulated(runs)))
        if runs is not None:
            claims = self._claims_for(item, stem, runs, comparable)
            below += f'<p class="bdx-note">{tables.provenance(runs)}</p>'
            below += tables.claim_list(claims, "What the paper says of this:")
        first = [widgets.opening(panel, controls) for panel in panels] if controls else panels
        drawings = [page.plain(panel) for panel in first]
        html = page.still(drawings)
        if self.job.static or page.is_colab():
            body = widgets.precomputed(panels, controls, self.style) if controls else html
            html_scripts = (
                page.colab_scripts(bool(controls))
                if "bdx-view" in body and not self.job.static
                else ""
            )
            page.show(f"<figure>{body}{below}</figure>{html_scripts}")
        else:
            if controls:
                display(widgets.live(panels, controls, drawings, self.style))
            else:
                display(*map(page.bundle, drawings), raw=True)
            page.show(below)
        parts = self._keep(stem, number, f"<figure>{html}{below}</figure>")
        self._write(f"{stem}.html", page.document(f"{name} {title}", "".join(parts)))

    def photograph(self, number: int) -> None:
        """Say that a figure is a photograph, in the words of its row in the claims file."""
        listed = {c.item: c.claim for c in self.claims if c.metric == "photograph"}
        check_choice("photograph", f"figure_{number}", listed)
        title = listed[f"figure_{number}"]
        caption = _caption(f"Figure {number}.", title, "A photograph: see the paper.", False)
        page.show(f"<figure>{caption}</figure>")

    def verdict_box(self) -> None:
        """Hold the place that `conclude` fills."""
        waiting = "The verdict appears here when the chapter has run to its end."
        self._box = page.show(f'<div class="bdx-verdict">{waiting}</div>', display_id=True)

    def conclude(
        self,
        sentence: str,
        findings: Sequence[str] = (),
        *,
        headline: str,
        measured_on: str = "",
        leak_free: Estimate | None = None,
        leak_free_note: str = "under a leak-free split",
    ) -> None:
        """Fill the verdict box, and write ``claims.csv`` and the scoreboard's ``summary.json``.

        Parameters
        ----------
        sentence : str
            What a hurried reader should take away.
        headline : str
            The wording of the paper's main claim, as in the ``claim`` column.
        measured_on : str
            The data behind our number for it.
        leak_free : Estimate
            The same quantity with no sample on two sides of the split.
        """
        claims = [claim for claim in self.claims if claim.paper]
        check_choice("headline claim", headline, [claim.claim for claim in claims if claim.claim])
        missed = [f"{c.item} ({c.text})" for c in claims if not c.verdict]
        numbered = {c.item for c in self.claims if re.fullmatch(r"(table|figure)_\d+", c.item)}
        photographs = {c.item for c in self.claims if c.metric == "photograph"}
        absent = sorted(numbered - photographs - set(self._parts))
        if absent or (missed and self.profile != "smoke"):
            raise UserError(f"Not shown yet: {absent}. Not judged yet: {missed}. Run every cell.")
        main = next(claim for claim in claims if claim.claim == headline)
        claims = [claim for claim in claims if claim.verdict]
        frame = pd.DataFrame([claim.row() for claim in claims])
        counts = Counter(claim.verdict for claim in claims)
        honest = asdict(leak_free or Estimate(math.nan))
        summary = {
            "chapter": self.name,
            "profile": self.profile,
            "sentence": " ".join(sentence.split()),
            "measured_on": "simulated data" if self.profile == "smoke" else measured_on,
            "headline": _without_nan(main.row()),
            "leak_free": _without_nan({k: round(honest[k], 4) for k in ("mean", "low", "high")})
            | {"note": leak_free_note},
            "counts": {verdict: counts[verdict] for verdict in VERDICTS},
        }
        shares = (
            f'<i class="{v.replace(" ", "-")}" style="flex:{counts[v]}"></i>' for v in VERDICTS
        )
        kicker = "A smoke test: no verdict" if self.profile == "smoke" else "Verdict"
        html = (
            f'<div class="bdx-verdict"><p class="kicker">{kicker}</p>'
            f'<p class="lead">{page.inline(sentence)}</p>{cards(summary)}'
            f"<ul>{''.join(f'<li>{page.inline(x)}</li>' for x in findings)}</ul>"
            f'<div class="shares">{"".join(shares)}</div><p>{tables.tally(counts.elements())}</p>'
            f'<p class="bdx-note">{len(claims)} claims · profile: {self.profile} · '
            f"{tables.download(f'{self.name}_claims', frame)}</p></div>"
        )
        if self._box:
            self._box.update(page.html_bundle(html), raw=True)
        else:
            page.show(html)
        self._write("claims.csv", tables.as_csv(frame))
        self._write("summary.json", json.dumps(summary, indent=1, ensure_ascii=False) + "\n")

    def _claims_for(
        self, item: str, stem: str, runs: pd.DataFrame, comparable: bool | str | None
    ) -> list[Claim]:
        if item == stem:
            return self.judge(item, runs, comparable=comparable)
        return [c for c in self._judged(item, runs, comparable).values() if not c.versus]

    def _write(self, name: str, text: str) -> None:
        if self.job.out:
            Path(self.job.out, name).write_text(text, encoding="utf-8")

    def _keep(self, stem: str, number: Number, part: Any) -> list[Any]:
        self._parts.setdefault(stem, {})[str(number)] = part
        return list(self._parts[stem].values())


def _names(kind: str, number: Number) -> tuple[str, str, str]:
    """The item in the claims file, the stem of the file written, and the label."""
    if not (match := re.fullmatch(r"(\d+)([a-z]?)(_\w+)?|[a-z]\w*", str(number))):
        raise UserError(f"Number a {kind} like 4, '6a', '4_time' or 'splines', not {number!r}.")
    whole, part, variant = match.groups("")
    item = f"{kind}_{whole or number}"
    again = " again" * bool(variant)
    return item, item + variant, f"{kind.title()} {whole}{part}{again}." if whole else ""


def _without_nan(values: dict[str, Any]) -> dict[str, Any]:
    return {key: None if pd.isna(value) else value for key, value in values.items()}


def _simulated(runs: pd.DataFrame) -> bool:
    return "simulated" in runs and bool(runs["simulated"].any())


def _caption(name: str, title: str, caption: str, simulated: bool) -> str:
    note = " (simulated data)" * bool(simulated and "simulat" not in title.lower())
    heading = f'<span class="number">{name}</span> <b>{page.inline(title.rstrip("."))}{note}.</b>'
    return f'<p class="bdx-caption">{heading} {page.inline(caption)}</p>'
