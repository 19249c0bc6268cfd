"""What a table or figure is called: in the claims file, on disk, in a link and on the page."""

import re
from dataclasses import dataclass

from bearingdx.errors import UserError
from bearingdx.report import page

Number = int | str
NUMBER = re.compile(r"(?P<whole>\d+)(?P<part>[a-z]?)(?P<variant>_\w+)?|[a-z]\w*")


@dataclass(frozen=True)
class Name:
    """The names of Table 4b, in its variant "time", as an example.

    Attributes
    ----------
    item : str
        In the claims file: ``table_4``.
    stem : str
        Of the file that all its parts go to: ``table_4_time``.
    anchor : str
        On the page: ``table-4b-time``.
    label : str
        In the caption: "Table 4b again". One of our own, which has a word for a number, has none.
    """

    item: str
    stem: str
    anchor: str
    label: str

    @classmethod
    def of(cls, kind: str, number: Number) -> "Name":
        """The names of a "table" or a "figure"."""
        match = NUMBER.fullmatch(str(number))
        if not match:
            raise UserError(f"Number a {kind} like 4, '6a', '4_time' or 'splines', not {number!r}.")
        whole, part, variant = match.groups("")
        item = f"{kind}_{whole or number}"
        label = f"{kind.title()} {whole}{part}" if whole else ""
        if variant:
            label += " again"
        return cls(item, item + variant, f"{kind}-{number}".replace("_", "-"), label)

    @property
    def is_variant(self) -> bool:
        """Whether this repeats one of the paper's under another protocol."""
        return self.item != self.stem

    def caption(self, title: str, text: str, simulated: bool) -> str:
        """The caption as HTML, with a link to this table or figure."""
        title = title.rstrip(".")
        if simulated and "simulat" not in title.lower():
            title += " (simulated data)"
        label = f'<span class="number">{self.label}.</span> ' if self.label else ""
        link = f'<a class="bdx-anchor" href="#{self.anchor}" aria-label="Link to this">#</a>'
        heading = f"{label}<b>{page.inline(title)}.</b>"
        return f'<p class="bdx-caption">{heading} {page.inline(text)} {link}</p>'
