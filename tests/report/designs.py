"""Simulated experiments in each of the book's designs, whose true accuracy is known.

A window is classified rightly if a Gaussian margin is positive. The margin has a part from the
samples under the window, which overlapping windows and all models share; parts from its class, its
bearing and its recording; one from the trained network; and one from the added noise.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from bearingdx.experiment.predictions import Source, to_text
from bearingdx.report import difference, estimate

MARGINS = {"a": 1.4, "b": 1.2}
SAMPLES = 0.7
NOISE = 0.7
MOST_BETWEEN_SEEDS = 0.15  # about 2.5 points of accuracy


@dataclass(frozen=True)
class Design:
    """`per_stretch` windows begin in each of a recording's `stretches`."""

    split: str
    folds: int
    seeds: int
    classes: int
    stretches: int
    per_stretch: int
    recordings: int = 1  # of each class in a fold
    between_units: float = 0  # the deviation between held-out recordings or bearings


DESIGNS = {
    "random split, five folds": Design("random", 5, 1, 10, 118, 5),
    "random split, three folds": Design("random", 3, 1, 10, 117, 2),
    "time split, five folds": Design("time", 5, 1, 10, 11, 5),
    "time split, three folds": Design("time", 3, 1, 9, 24, 20),
    "time split, three folds of long windows": Design("time", 3, 1, 5, 4, 23),
    "one test set, three seeds": Design("condition", 1, 3, 4, 100, 4),
    "one run": Design("time", 1, 1, 9, 24, 20),
    "held-out recordings, three folds": Design("recording", 3, 1, 4, 2, 30, 4, 0.8),
    "held-out bearings, three sets of three seeds": Design("bearing", 3, 3, 4, 30, 2, 1, 0.8),
}


def experiment(design, between_seeds, rng):
    """The rows that `run` would give for two models, and their true accuracies."""
    ease = np.repeat(np.linspace(-0.4, 0.4, design.classes), design.recordings)
    true = np.repeat(np.arange(design.classes), design.recordings)
    n_windows = design.stretches * design.per_stretch
    rows = []
    for fold in range(design.folds):
        if fold == 0 or design.split != "random":
            pieces = rng.standard_normal((len(true), n_windows + design.per_stretch))
            running = pieces.cumsum(1)
            overlapping = running[:, design.per_stretch :] - running[:, : -design.per_stretch]
            shared = SAMPLES * overlapping / design.per_stretch**0.5 + ease[:, None]
            tenth = rng.permutation(n_windows) % 10
        tested = np.flatnonzero(tenth == fold) if design.split == "random" else np.arange(n_windows)
        counts = np.bincount(tested // design.per_stretch)
        name = "" if design.split == "random" else f"fold {fold}"
        sources = [
            Source(f"{name} {i}", f"{name} {i}", int(k), 0, to_text(counts))._asdict()
            for i, k in enumerate(true)
        ]
        record = {"classes": range(design.classes)}
        record["test_windows"] = [{"load": None, "recordings": sources}]
        for model, margin in MARGINS.items():
            unit = design.between_units * rng.standard_normal((len(true), 1))
            for seed in range(design.seeds):
                noise = NOISE * rng.standard_normal((len(true), len(tested)))
                network = between_seeds * rng.standard_normal()
                right = margin + shared[:, tested] + unit + network + noise > 0
                predicted = (true[:, None] + ~right) % design.classes
                text = (predicted.ravel() + ord("0")).astype(np.uint8).tobytes().decode()
                rows.append(
                    {"model": model, "fold": fold, "seed": fold + seed, "split": design.split}
                    | {"accuracy": 100 * right.mean(), "record": record}
                    | {"test": {"load": None, "predicted": text}}
                    | {"n_independent": len(true) * np.count_nonzero(counts)}
                )
    deviation = np.linalg.norm([SAMPLES, NOISE, between_seeds, design.between_units])
    truth = {m: 100 * ndtr((margin + ease) / deviation).mean() for m, margin in MARGINS.items()}
    return pd.DataFrame(rows), truth


def coverage(design, n):
    """In what percentage of `n` experiments the intervals of a score, and of a lead, are right."""
    rng = np.random.default_rng(0)
    hits = []
    for _ in range(n):
        is_repeated = design.folds * design.seeds > 1  # one run's interval is that network's alone
        between_seeds = rng.uniform(0, MOST_BETWEEN_SEEDS) if is_repeated else 0
        runs, truth = experiment(design, between_seeds, rng)
        score = estimate(runs, model="a")
        lead = difference(runs, {"model": "a"}, {"model": "b"})
        true_lead = truth["a"] - truth["b"]
        hits.append([score.low <= truth["a"] <= score.high, lead.low <= true_lead <= lead.high])
    return 100 * np.mean(hits, 0)
