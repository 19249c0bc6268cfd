import re

import pandas as pd
import pytest

from bearingdx.report import Style, tables


def test_a_listed_column_has_as_many_decimals_in_every_row():
    frame = pd.DataFrame({"a": [8, -0.25, None], "b": [1200, 3, 4], "c": ["<x>", None, "y"]})
    cells = re.findall(r"<td[^>]*>(.*?)</td>", tables.listing(frame, Style()))
    assert cells == ["8.00", "1,200", "&lt;x&gt;", "−0.25", "3", "–", "–", "4", "y"]


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        ({"seed": [0, 1, 2], "fold": [0, 1, 2]}, "3 repeats, over seeds and folds"),
        ({"seed": [0, 0, 1, 1], "fold": [0, 1, 0, 1]}, "4 repeats, over seeds and folds"),
        ({"seed": [0, 0, 1], "fold": 0, "snr_db": [0, -4, -4]}, "1 to 2 seeds"),
        ({"seed": [0, 0], "fold": 0, "test_load": [0, 1]}, "1 seed"),
    ],
)
def test_repeats_are_counted_as_they_were_run(runs, text):
    assert tables.provenance(pd.DataFrame(runs)) == text
