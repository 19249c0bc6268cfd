import numpy as np
import pandas as pd

from maintenance.scorer import tuning
from maintenance.scorer.examples import RIGS, SIMULATED


def trials(scores_of):
    """Made-up trials, in which sound bearings score under 0.4 and damaged ones over 0.6."""
    found = {}
    for settings in tuning.CANDIDATES:
        for rigs in tuning.TRAINING_SETS:
            parts = []
            for rig in [SIMULATED, *sorted(RIGS.keys() - rigs)]:
                is_sound = np.arange(40) < 20
                usual = np.where(is_sound, 0.01, 0.61) + np.arange(40) % 20 / 53
                columns = {"score": scores_of(rig, rigs, usual), "is_sound": is_sound}
                columns |= {"is_right": ~is_sound, "fault": ["inner", "outer"] * 20}
                columns |= {"sidebands": [0.5, 0.05] * 20, "order": [5, 5, 7, 7] * 10}
                parts.append(pd.DataFrame(columns).assign(rig=rig))
            found[settings, rigs] = pd.concat(parts)
    return found


def test_a_rig_that_is_left_out_moves_no_setting_and_no_threshold():
    others = [rig for rig in RIGS if rig != "adi"]
    plain = trials(lambda rig, rigs, usual: usual)
    spoilt = trials(lambda rig, rigs, usual: 1 - usual if "adi" in {rig, *rigs} else usual)
    _, thresholds = chosen = tuning.tune(others, plain)
    assert 0.37 < thresholds.to_clear <= thresholds.to_name < 0.61
    assert 0.05 <= thresholds.outer_sidebands < 0.5
    assert 0.05 < thresholds.inner_sidebands <= 0.5
    assert tuning.tune(others, spoilt) == chosen
    assert tuning.tune(list(RIGS), spoilt) != tuning.tune(list(RIGS), plain)
