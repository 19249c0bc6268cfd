"""The verdict rule, case by case: for a number, a band, several readings, and a conclusion."""

import math

import pandas as pd
import pytest

from bearingdx.report import Estimate
from bearingdx.report.claims import Claim, Finding
from bearingdx.report.conclusions import outcome, turns_on_the_reading
from bearingdx.report.verdicts import band_verdict, verdict


@pytest.mark.parametrize(
    ("paper", "ours", "metric", "options", "expected"),
    [
        ("99.14", (97.14, 97.0, 97.3), "accuracy", {}, "reproduced"),
        ("99.14", (97.0, 96.5, 97.5), "accuracy", {}, "lower"),
        ("90", (93, 91, 95), "f1", {}, "higher"),
        ("90", (93, 89, 97), "f1", {}, "inconclusive"),
        ("99", (90, 89, 91), "accuracy", {"unfinished": True}, "inconclusive"),
        ("80", (90, 89, 91), "accuracy", {"unfinished": True}, "higher"),
        ("0.25", (0.7, 0.6, 0.8), "fpr", {}, "reproduced"),
        ("0.25", (0.9, 0.8, 1.0), "fpr", {}, "higher"),
        ("0.25", (0.9, 0.8, 1.0), "fpr", {"unfinished": True}, "inconclusive"),
        ("-0.16", (-0.12,), "silhouette", {}, "reproduced"),
        ("-0.16", (0.6,), "silhouette", {}, "inconclusive"),
        (">85", (99, 98, 100), "accuracy", {}, "reproduced"),
        (">85", (80, 78, 82), "accuracy", {}, "lower"),
        ("<53", (54.8, 53.5, 56), "accuracy", {}, "higher"),
        (">88", (87.27, 85, 89), "accuracy", {}, "inconclusive"),
        (">0", (3, 2, 4), "accuracy", {"gap": True, "unfinished": True}, "inconclusive"),
        (">0", (-3, -4, -2), "accuracy", {"gap": True, "unfinished": True}, "inconclusive"),
        ("<53", (60, 58, 62), "accuracy", {}, "higher"),
        ("43840", (43840,), "parameters", {}, "reproduced"),
        ("43840", (43841,), "parameters", {}, "higher"),
        ("2.79e6", (2795081,), "parameters", {}, "reproduced"),
        ("103.36", (103.34,), "outer_hz", {}, "lower"),
        ("1171.9", (1328.1,), "centre_hz", {"tolerance": 156.25}, "reproduced"),
        ("129.1", (30, 29, 31), "train_s", {}, "not judged"),
        (">0", (0.5, 0.1, 0.9), "accuracy", {"gap": True}, "reproduced"),
        (">0", (0.5, -0.1, 1.1), "accuracy", {"gap": True}, "inconclusive"),
        (">0", (-0.5, -0.9, -0.1), "accuracy", {"gap": True}, "lower"),
        ("<0", (-0.2, -0.3, -0.1), "fpr", {"gap": True}, "reproduced"),
        ("1.22", (-0.5, -0.7, -0.3), "accuracy", {"gap": True}, "lower"),
        ("0", (0.4, -1, 2), "accuracy", {"gap": True}, "reproduced"),
        ("90", (math.nan,), "accuracy", {}, "inconclusive"),
    ],
)
def test_the_rule(paper, ours, metric, options, expected):
    assert verdict(paper, Estimate(*ours), metric, **options) == expected


@pytest.mark.parametrize(
    ("draws", "expected"),
    [
        ([(4500, 3000)], "reproduced"),
        ([(3000, 6000)], "lower"),  # the whole signal, whose centre is within one width
        ([(4500, 1000)], "lower"),
        ([(5250, 1500)] * 163 + [(4500, 3000)] * 37, "reproduced"),
        ([(5250, 1500)] * 191 + [(4500, 3000)] * 9, "higher"),
    ],
)
def test_a_band_is_one_claim_and_is_judged_by_how_often_we_draw_it(draws, expected):
    frame = pd.DataFrame(draws, columns=["centre_hz", "bandwidth_hz"])
    assert band_verdict("4500", "3000", frame)[1] == expected


def claim(*verdicts, paper="90", metric="accuracy"):
    findings = tuple(Finding(Estimate(0), v, f"reading {i}") for i, v in enumerate(verdicts))
    return Claim("table_1", "A claim", metric, {}, {}, paper, findings=findings)


def test_a_verdict_that_another_reading_overturns_depends_on_the_reading():
    assert claim("lower", "lower").verdict == "lower"
    assert claim("lower", "reproduced").verdict == "depends on the reading"
    assert claim("higher", "inconclusive").verdict == "depends on the reading"
    assert turns_on_the_reading([claim("reproduced", "lower")])
    assert not turns_on_the_reading([claim("reproduced", "higher")])


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ([claim("reproduced"), claim("higher"), claim("not comparable")], "holds"),
        ([claim("reproduced", "lower")], "holds"),
        ([claim("lower", "reproduced")], "holds in part"),
        ([claim("reproduced"), claim("inconclusive")], "holds in part"),
        ([claim("lower", "inconclusive"), claim("inconclusive")], "does not hold"),
        ([claim("higher", paper="<53")], "does not hold"),
        ([claim("higher", metric="fpr")], "does not hold"),
        ([claim("higher", metric="parameters")], "does not hold"),
        ([claim("inconclusive", "lower")], "cannot be checked"),
        ([claim("not comparable")], "cannot be checked"),
    ],
)
def test_a_conclusion_follows_from_its_claims(claims, expected):
    assert outcome(claims) == expected


def test_a_score_that_is_surely_no_worse_than_the_papers_bears_it_out():
    def with_interval(*ours):
        finding = Finding(Estimate(*ours), verdict("94.44", Estimate(*ours), "accuracy"))
        return Claim("table_1", "", "accuracy", {}, {}, "94.44", findings=(finding,))

    assert outcome([with_interval(96.9, 93.5, 99.2)]) == "holds"
    assert outcome([with_interval(96.9, 88.0, 99.9)]) == "cannot be checked"


def test_a_band_stored_to_six_digits_is_still_the_papers():
    frame = pd.DataFrame({"centre_hz": [2447.92], "bandwidth_hz": [104.167]})
    assert band_verdict("2447.916", "104.1667", frame)[1] == "reproduced"
