"""A chapter's runs, tables, figures and verdicts, under its paper's own numbers."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd
from IPython.display import display

from bearingdx.data import Recording, example
from bearingdx.errors import UserError, check_choice
from bearingdx.experiment.statistics.intervals import Estimate
from bearingdx.experiment.statistics.selection import as_list
from bearingdx.report import controls as widgets
from bearingdx.report import page, scoreboard, tables, tags
from bearingdx.report.captions import Name, Number
from bearingdx.report.claims import Claim, read_claims
from bearingdx.report.conclusions import outcome, turns_on_the_reading
from bearingdx.report.figures import Plots
from bearingdx.report.job import DryRun, Job
from bearingdx.report.judging import Judge, is_simulated
from bearingdx.report.readings import closeness, switch
from bearingdx.report.theme import Style
from bearingdx.settings import book_root

if TYPE_CHECKING:
    from bearingdx.experiment import Spec

T = TypeVar("T")
Columns = str | Sequence[str]


class Chapter:
    """Gets a chapter's runs, shows its results, and holds its paper's claims against them.

    Tables and figures take a `number`: the paper's (``4``), a part of one (``"6a"``), or a word
    for one of our own (``"splines"``). ``"4_time"`` is a variant of Table 4: it shows the paper's
    values and leaves the verdicts as they were. Titles and captions take Markdown.

    Parameters
    ----------
    name : str
        The notebook's stem. Its claims are in ``book/claims/<name>.csv``, if it has any.
    profile : {"smoke", "book", "paper"}
        Under "smoke", grids are cut short, so claims may stay unjudged.
    retrain, train_missing : bool
        As for `bearingdx.experiment.run`.
    job : dict, optional
        The notebook's parameter of that name, which the ``bearingdx`` command sets.
    names, colours, load_unit
        As for `Style`.

    Attributes
    ----------
    plot : Plots
        The usual figures, in this chapter's names and colours.
    label : callable
        `Style.label`, in this chapter's names.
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
        self.name = name
        self.profile = profile
        self.retrain = retrain
        self.train_missing = train_missing
        self.job = Job(**job or {})
        self.style = Style(names, colours, load_unit)
        self.label = self.style.label
        self.plot = Plots(self.style)
        path = book_root() / "book" / "claims" / f"{name}.csv"
        claims = read_claims(path, self.style) if path.exists() else []
        self._judge = Judge(claims, self.style, has_real_data=profile != "smoke")
        self._parts: dict[str, dict[str, Any]] = {}  # by file, then by anchor
        self._conclusions: dict[str, dict[str, Any]] = {}
        self._box: Any = None

    @property
    def claims(self) -> list[Claim]:
        """Every row of the claims file, with the verdicts given so far."""
        return self._judge.claims

    def run(self, specs: "Iterable[Spec]") -> pd.DataFrame:
        """Find or train some runs, under this chapter's parameters.

        Parameters
        ----------
        specs : list of Spec

        Returns
        -------
        DataFrame
            As from `bearingdx.experiment.run`.
        """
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
        """Find or compute an analysis, under this chapter's parameters.

        Parameters
        ----------
        function, **arguments
            As for `bearingdx.experiment.analyse`.

        Returns
        -------
        object
            The function's result.
        """
        from bearingdx.experiment import analyse

        policy: dict[str, Any] = {
            "profile": self.profile,
            "retrain": self.retrain,
            "stored_only": self.job.static,
        }
        return analyse(function, **policy | arguments)

    def thin(self, values: Iterable[T], *needed: T) -> list[T]:
        """The values along one axis of a study, such as its folds, cut short for a smoke test.

        Parameters
        ----------
        values : iterable
        *needed
            Those that the chapter cannot run without. By default, the first.

        Returns
        -------
        list
            All the values; or under the "smoke" profile, only the needed ones.
        """
        values = list(values)
        if self.profile != "smoke":
            return values
        return [value for value in values if value in needed] or values[:1]

    def example(self, name: str, label: str, load: float | None = None) -> Recording:
        """A recording to draw. A smoke test reads no data, and gets a simulated one.

        Parameters
        ----------
        name, label, load
            As for `bearingdx.data.example`.

        Returns
        -------
        Recording
        """
        return example(name, label, load, simulated=self.profile == "smoke")

    def printed(self, item: str, **where: Any) -> pd.DataFrame:
        """The numbers that the paper prints in a table or figure, from the claims file.

        Parameters
        ----------
        item : str
            Such as ``"table_7"``.
        **where
            Keep only these rows, as for `select`.

        Returns
        -------
        DataFrame
            A row for each number: what it is of, its ``metric`` and its value, ``paper``.
        """
        return self._judge.printed(item, where)

    def claim(self, text: str) -> Claim:
        """One claim, so that prose can quote it.

        Parameters
        ----------
        text : str
            Its wording in the claims file.

        Returns
        -------
        Claim
            With the ``paper``'s value as printed, ``ours``, the ``verdict``, and the ``findings``
            under each reading.
        """
        by_text = {claim.text: claim for claim in self.claims if claim.paper}
        check_choice("claim", text, by_text)
        return by_text[text]

    def compare_readings(
        self,
        readings: Columns,
        evidence: Mapping[str, pd.DataFrame],
        caption: str = "",
        *,
        comparable: bool | str | None = None,
    ) -> str:
        """Show how close each reading comes to the paper. Later tables open on the closest.

        Parameters
        ----------
        readings : column name or list of them
            Each combination of their values is a reading.
        evidence : dict
            For each item of the claims file, such as ``"table_4"``, its runs.
        caption : str
        comparable : bool or "rankings", optional
            As for `judge`.

        Returns
        -------
        str
            The name of the closest reading.
        """
        columns = as_list(readings)
        table = closeness(self._judge.rank(columns, evidence, comparable)).reset_index()
        headings = {"reproduced": "Claims reproduced", "judged": "Out of"}
        shown = table.round(2).dropna(axis=1, how="all")
        self.table(
            "_".join(["readings", *columns]),
            shown.rename(columns=headings | {"gap": "Mean gap to its scores (points)"}),
            "How close each reading comes to the paper",
            caption,
            simulated=any(map(is_simulated, evidence.values())),
        )
        return table["reading"].iloc[0]

    def judge(
        self,
        item: str,
        runs: pd.DataFrame,
        *,
        readings: Columns = (),
        comparable: bool | str | None = None,
    ) -> list[Claim]:
        """Judge those claims of an item that these runs cover, and show nothing.

        Parameters
        ----------
        item : str
            Such as ``"table_4"``.
        runs : DataFrame
            Any frame with the columns that the claims name. ``seed`` and ``fold`` mark repeats.
            Where training was cut short of the paper's, add ``shortened=True``.
        readings : column name or list of them
            Each combination of their values is a reading of the paper, and is judged apart. A run
            with no value there belongs to every reading.
        comparable : bool or "rankings", optional
            False for other data than the paper's; "rankings" judges only "A beats B".
            By default, true unless the runs say that they are simulated.

        Returns
        -------
        list of Claim
        """
        return self._judge.judge(item, runs, as_list(readings), comparable)

    def check(
        self,
        item: str,
        runs: pd.DataFrame,
        *,
        readings: Columns = (),
        comparable: bool | str | None = None,
    ) -> None:
        """Judge claims, and list them.

        Parameters
        ----------
        item, runs, readings, comparable
            As for `judge`.
        """
        claims = self.judge(item, runs, readings=readings, comparable=comparable)
        listed = tables.claim_list(claims, "What the paper says of this:")
        page.show(f'<div class="bdx-follows">{listed}</div>')

    def table(
        self,
        number: Number,
        runs: pd.DataFrame,
        title: str,
        caption: str = "",
        *,
        rows: Columns = (),
        columns: Columns = (),
        metrics: Columns = "accuracy",
        mean: bool = False,
        extra: Columns = (),
        readings: Columns = (),
        comparable: bool | str | None = None,
        simulated: bool = False,
    ) -> None:
        """Show a table, and judge its claims.

        Parameters
        ----------
        number : int or str
        runs : DataFrame
            Without `rows`, it is shown as it stands.
        title, caption : str
            What it is, and what to see in it.
        rows, columns : column name or list of them
            Their values, in order of appearance, head the rows and the columns.
        metrics : column name or list of them
            What the cells average.
        mean : bool
            Add the mean over the columns.
        extra : column name or list of them
            Shown once per row, such as ``parameters``.
        readings, comparable
            As for `judge`. With `readings`, the reader can switch between them.
        simulated : bool
            Say in the title that the data is simulated. Runs say so for themselves.
        """
        name = Name.of("table", number)
        file_name = f"{self.name}_{name.anchor}".replace("-", "_")
        if rows:
            layout = tables.Layout(
                as_list(rows), as_list(columns), as_list(metrics), mean, as_list(extra)
            )
            html, tidy = self._pivot(name, runs, layout, as_list(readings), comparable, file_name)
        else:
            tidy = runs
            link = tables.download(file_name, runs.rename(columns=self.label))
            html = f'{tables.listing(runs, self.style)}<p class="bdx-note">{link}</p>'
        heading = name.caption(title, caption, simulated or is_simulated(runs))
        page.show(f'<figure id="{name.anchor}">{heading}{html}</figure>')
        self._write(f"{name.stem}.csv", tables.as_csv(pd.concat(self._keep(name, tidy))))

    def _pivot(
        self,
        name: Name,
        runs: pd.DataFrame,
        layout: tables.Layout,
        readings: list[str],
        comparable: bool | str | None,
        file_name: str,
    ) -> tuple[str, pd.DataFrame]:
        """A table under each reading, with its notes and claims; and all its cells."""
        style = self.style.of(runs)
        claims = self._claims_for(name, runs, readings, comparable)
        panels, frames, placed = {}, [], []
        for reading, part in self._judge.in_order(runs, readings).items():
            panels[reading], cells, found = tables.pivot(part, layout, claims, style)
            frames.append(cells.assign(reading=reading) if readings else cells)
            placed += found
        tidy = pd.concat(frames)
        axes = layout.rows + layout.columns
        link = tables.download(file_name, tables.readable(tidy, axes, style))
        notes = " · ".join(filter(None, [tables.provenance(runs, axes + readings), link]))
        note = "The first is the closest to the paper." if self._judge.ranks(readings) else ""
        html = switch(file_name, panels, note)
        html += f'<p class="bdx-note">{notes}{tags.key(placed)}</p>'
        if not name.is_variant:
            others = [claim for claim in claims if claim not in placed]
            html += tables.claim_list(others, "The paper also says:")
        return html, tidy

    def figure(
        self,
        number: Number,
        content: Any,
        title: str,
        caption: str,
        *,
        controls: Mapping[str, widgets.Choice] | None = None,
        runs: pd.DataFrame | None = None,
        readings: Columns = (),
        comparable: bool | str | None = None,
        simulated: bool = False,
    ) -> None:
        """Show a figure with its caption.

        Parameters
        ----------
        number : int or str
        content : plotly figure, HTML, anything with ``_repr_html_``, or a list of these
            A list is set side by side, and wraps on a phone. With `controls`, give functions that
            return them instead. Each is called with the controls that it names as arguments.
        title, caption : str
            What it is, and what to see in it.
        controls : dict of Choice or Slider, optional
        runs : DataFrame, optional
            The runs behind it: their data and split are stated, and its claims are judged.
        readings, comparable
            As for `judge`.
        simulated : bool
            Say in the title that the data is simulated. `runs` say so for themselves.
        """
        name = Name.of("figure", number)
        below = name.caption(title, caption, simulated or (runs is not None and is_simulated(runs)))
        if runs is not None:
            claims = self._claims_for(name, runs, as_list(readings), comparable)
            below += f'<p class="bdx-note">{tables.provenance(runs)}</p>'
            below += tables.claim_list(claims, "What the paper says of this:")
        panels = content if isinstance(content, list) else [content]
        first = [widgets.opening(panel, controls) for panel in panels] if controls else panels
        drawings = [page.plain(panel) for panel in first]
        still = page.still(drawings)
        if self.job.static or page.is_colab():
            body = widgets.precomputed(panels, controls, self.style) if controls else still
            scripts = "" if self.job.static else page.colab_scripts(body)
            page.show(f'<figure id="{name.anchor}">{body}{below}</figure>{scripts}')
        else:
            if controls:
                display(widgets.live(panels, controls, drawings, self.style))
            else:
                display(*map(page.bundle, drawings), raw=True)
            page.show(f'<div id="{name.anchor}">{below}</div>')
        parts = self._keep(name, f'<figure id="{name.anchor}">{still}{below}</figure>')
        self._write(f"{name.stem}.html", page.document(f"{name.label} {title}", "".join(parts)))

    def photograph(self, number: int) -> None:
        """Say that a figure is a photograph, in the words of its row in the claims file.

        Parameters
        ----------
        number : int
        """
        name = Name.of("figure", number)
        titles = {claim.item: claim.text for claim in self.claims if claim.metric == "photograph"}
        check_choice("photograph", name.item, titles)
        caption = name.caption(titles[name.item], "A photograph: see the paper.", simulated=False)
        page.show(f'<figure id="{name.anchor}">{caption}</figure>')

    def verdict_box(self) -> None:
        """Hold the place that `conclude` or `sum_up` fills."""
        waiting = "The verdicts appear here when the chapter has run to its end."
        self._box = page.show(f'<div class="bdx-verdict">{waiting}</div>', display_id=True)

    def weigh(self, name: str, says: str, found: str, *, evidence: str) -> None:
        """Give a verdict on one of the paper's conclusions, here and in the verdict box.

        Parameters
        ----------
        name : str
            What the claims that it rests on have under ``supports``. They decide the verdict.
        says : str
            The conclusion, in words that need no knowledge of the paper.
        found : str
            What our runs show, in a sentence or two.
        evidence : str
            The table or figure to link to, which must have been shown: ``"table_4"``.
        """
        check_choice("conclusion", name, {claim.supports for claim in self.claims} - {""})
        check_choice("table or figure", evidence, self._parts)
        claims = [claim for claim in self.claims if claim.supports == name]
        self._require_judged(claims)
        kind, _, number = evidence.partition("_")
        self._conclusions[name] = {
            "says": " ".join(says.split()),
            "found": " ".join(found.split()),
            "verdict": outcome(claims),
            "depends_on_reading": turns_on_the_reading(claims),
            "evidence": Name.of(kind, number).label or f"See the {kind}",
            "anchor": next(iter(self._parts[evidence])),
        }
        listed = tables.claim_list([c for c in claims if c.verdict], "It rests on:")
        card = scoreboard.conclusion_list([self._conclusions[name]])
        page.show(f'<div class="bdx-weighed">{card}{listed}</div>')

    def conclude(
        self,
        sentence: str,
        findings: Sequence[str] = (),
        *,
        headline: str = "",
        measured_on: str = "",
        leak_free: Estimate | None = None,
        leak_free_note: str = "under a leak-free split",
    ) -> None:
        """Fill the verdict box, and write ``claims.csv`` and the scoreboard's ``summary.json``.

        Parameters
        ----------
        sentence : str
            What a hurried reader should take away.
        findings : list of str
            What we found beyond the paper's conclusions.
        headline : str, optional
            The wording of the claim that holds the paper's main number, to set ours beside it.
        measured_on : str
            The data behind our number for it.
        leak_free : Estimate, optional
            The same quantity with no sample on two sides of the split.
        leak_free_note : str
            Says which split that is.
        """
        claims = [claim for claim in self.claims if claim.paper]
        numbered = {c.item for c in self.claims if re.fullmatch(r"(table|figure)_\d+", c.item)}
        photographs = {claim.item for claim in self.claims if claim.metric == "photograph"}
        absent = sorted(numbered - photographs - set(self._parts))
        absent += sorted({claim.supports for claim in claims} - {"", *self._conclusions})
        if absent:
            raise UserError(f"Not shown yet: {', '.join(absent)}. Run every cell.")
        self._require_judged(claims)
        claims = [claim for claim in claims if claim.verdict]
        summary = scoreboard.summarise(
            self.name,
            self.profile,
            sentence,
            list(self._conclusions.values()),
            claims,
            headline=self.claim(headline) if headline else None,
            measured_on="simulated data" if self.profile == "smoke" else measured_on,
            leak_free=(leak_free, leak_free_note) if leak_free else None,
        )
        frame = pd.DataFrame([claim.row() for claim in claims])
        self._fill(scoreboard.box(summary, findings, tables.download(f"{self.name}_claims", frame)))
        self._write("claims.csv", tables.as_csv(frame))
        self._write("summary.json", json.dumps(summary, indent=1, ensure_ascii=False) + "\n")

    def sum_up(self, sentence: str, findings: Sequence[str] = ()) -> None:
        """Fill the verdict box of a chapter that has no paper.

        Parameters
        ----------
        sentence, findings
            As for `conclude`.
        """
        self._fill(scoreboard.result_box(self.profile, sentence, findings))

    def _fill(self, html: str) -> None:
        if self._box:
            self._box.update(page.html_bundle(html), raw=True)
        else:
            page.show(html)

    def _require_judged(self, claims: Iterable[Claim]) -> None:
        missed = [f"{claim.item} ({claim.text})" for claim in claims if not claim.verdict]
        if missed and self.profile != "smoke":
            raise UserError(f"Not judged yet: {', '.join(missed)}. Run every cell.")

    def _claims_for(
        self, name: Name, runs: pd.DataFrame, readings: list[str], comparable: bool | str | None
    ) -> list[Claim]:
        if not name.is_variant:
            return self._judge.judge(name.item, runs, readings, comparable)
        tried = self._judge.tried(name.item, runs, readings, comparable)
        return [claim for claim in tried.values() if not claim.versus]

    def _write(self, file_name: str, text: str) -> None:
        if self.job.out:
            Path(self.job.out, file_name).write_text(text, encoding="utf-8")

    def _keep(self, name: Name, part: Any) -> list[Any]:
        """All the parts so far of the file that this one belongs to."""
        self._parts.setdefault(name.stem, {})[name.anchor] = part
        return list(self._parts[name.stem].values())
