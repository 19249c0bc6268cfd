"""Choose a scorer's settings and thresholds from its own rigs alone, by nested cross-validation.

Each of those rigs is scored by a network that was trained on the others, and so are some new
simulated machines. The settings and thresholds whose mistakes then cost least are taken.
"""

from itertools import combinations, product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from bearingdx.signal import Orders
from bearingdx.signal.diagnosis.scorer import Layers, Thresholds
from bearingdx.signal.diagnosis.unknown import FASTEST_COMMON_INNER, SLOWEST_INNER
from maintenance.scorer.examples import RIGS, SIMULATED, Example
from maintenance.scorer.training import Settings, train

CANDIDATES = [Settings(*values) for values in product((0.3, 0.7), (0.2, 0.5), (0.15, 0.3))]
TRAINING_SETS = [frozenset(rigs) for n in (1, 2) for rigs in combinations(RIGS, len(RIGS) - n)]
# Against 1 for an "unclear" where there was an answer.
COST_OF_A_WRONG_PART = 5
COST_OF_CLEARING_DAMAGE = 2
SIMULATED_SHARE = 0.5  # of the weight; the rigs share the rest equally
SCORES = np.arange(1, 20) / 20
SIDEBAND_RATIOS = np.arange(1, 60) / 100

# By the settings and the rigs that a network was trained on: how it judges all other recordings.
Trials = dict[tuple[Settings, frozenset[str]], pd.DataFrame]


def run_trials(examples: list[Example], new_machines: list[Example]) -> Trials:
    """Train each candidate without each rig, and without each two."""
    keys = list(product(CANDIDATES, TRAINING_SETS))
    trained = Parallel(-1)(delayed(train)(examples, rigs, settings, 1) for settings, rigs in keys)
    judged = new_machines + [one for one in examples if one.rig != SIMULATED]
    return {
        (settings, rigs): _judge(layers, [one for one in judged if one.rig not in rigs])
        for (settings, rigs), layers in zip(keys, trained, strict=True)
    }


def tune(rigs: list[str], trials: Trials) -> tuple[Settings, Thresholds]:
    """The best settings for a scorer of these rigs, and their thresholds."""
    options = []
    for settings in CANDIDATES:
        found = _held_out(rigs, settings, trials)
        to_name, naming = _cheapest(found, found.score, found.is_right, COST_OF_A_WRONG_PART)
        to_clear, clearing = _cheapest(
            found, 1 - found.score, found.is_sound, COST_OF_CLEARING_DAMAGE
        )
        to_clear = min(round(1 - to_clear, 2), to_name)
        sidebands = _sideband_thresholds(found[found.is_right & (found.score >= to_name)])
        options.append((naming + clearing, settings, Thresholds(to_name, to_clear, *sidebands)))
    _, settings, thresholds = min(options)
    return settings, thresholds


def _judge(layers: Layers, examples: list[Example]) -> pd.DataFrame:
    """One row for each recording: the fault that scores highest, in any view of any channel."""
    rows = []
    for one in examples:
        log_odds = layers.log_odds(one.features)
        scores = np.where(one.has_lines, 1 / (1 + np.exp(-log_odds)), 0)
        best_views = log_odds.argmax(1)
        fault = int(scores[np.arange(len(scores)), best_views].argmax())
        rows.append(
            {
                "rig": one.rig,
                "recording": one.recording,
                "fault": Orders._fields[fault],
                "order": one.orders[fault],
                "score": scores[fault, best_views[fault]],
                "sidebands": one.sidebands[fault, best_views[fault]],
                "is_right": bool(one.truth[fault]),
                "is_sound": not one.truth.any(),
            }
        )
    table = pd.DataFrame(rows)
    return table.loc[table.groupby(["rig", "recording"]).score.idxmax()]


def _held_out(rigs: list[str], settings: Settings, trials: Trials) -> pd.DataFrame:
    """Each rig as the others judge it. Sound and damaged bearings weigh the same."""
    parts = []
    for rig in rigs:
        judged = trials[settings, frozenset(rigs) - {rig}]
        parts.append(judged[judged.rig.isin([rig, SIMULATED])])
    found = pd.concat(parts, ignore_index=True)
    is_simulated = found.rig == SIMULATED
    n_rigs = found.groupby("is_sound").rig.transform("nunique") - 1
    shares = np.where(is_simulated, SIMULATED_SHARE, (1 - SIMULATED_SHARE) / n_rigs)
    return found.assign(weight=shares / found.groupby(["rig", "is_sound"]).score.transform("size"))


def _cheapest(
    found: pd.DataFrame,
    values: pd.Series,
    is_true: pd.Series,
    cost_if_false: float,
    thresholds: np.ndarray = SCORES,
) -> tuple[float, float]:
    """The threshold from which to say a thing, and the cost of what is then wrong or left out."""
    is_said = values.to_numpy() >= thresholds[:, None]
    is_so = is_true.to_numpy()
    costs = (cost_if_false * (is_said & ~is_so) + (~is_said & is_so)) @ found.weight.to_numpy()
    best = np.flatnonzero(costs == costs.min())
    return float(thresholds[best[len(best) // 2]]), float(costs.min())


def _sideband_thresholds(named: pd.DataFrame) -> tuple[float, float, float]:
    """What tells the races apart where the order does not; see `Thresholds`."""
    races = named[named.fault.isin(["inner", "outer"]) & (named.order > SLOWEST_INNER)]
    is_common = races.order < FASTEST_COMMON_INNER

    def threshold(some: pd.DataFrame, race: str, sign: int) -> float:
        values = sign * some.sidebands
        ratios = sign * SIDEBAND_RATIOS
        return sign * _cheapest(some, values, some.fault == race, COST_OF_A_WRONG_PART, ratios)[0]

    return (
        threshold(races, "outer", -1),
        threshold(races[is_common], "inner", 1),
        threshold(races[~is_common], "inner", 1),
    )
