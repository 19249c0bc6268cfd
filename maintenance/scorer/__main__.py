"""Tune and train the scorer, on all rigs and without each: ``python -m maintenance.scorer``."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from bearingdx.signal.diagnosis import scorer
from maintenance.scorer.examples import RIGS, Example, to_train_on, to_tune_on
from maintenance.scorer.training import train
from maintenance.scorer.tuning import Trials, run_trials, tune

MEMBERS = 3


def scorer_of(rigs: list[str], examples: list[Example], trials: Trials) -> dict[str, Any]:
    """A scorer whose weights, settings and thresholds owe nothing to any other rig."""
    settings, thresholds = tune(rigs, trials)
    layers = train(examples, rigs, settings, MEMBERS)
    return {
        "rigs": sorted(rigs),
        "settings": settings._asdict(),
        "thresholds": thresholds._asdict(),
        "layers": [layer.tolist() for layer in layers],
    }


def main() -> None:
    """Make every scorer, and store them in the package."""
    examples = to_train_on()
    trials = run_trials(examples, to_tune_on())
    folds = {without: [rig for rig in RIGS if rig != without] for without in ["", *RIGS]}
    made = Parallel(-1)(delayed(scorer_of)(rigs, examples, trials) for rigs in folds.values())
    stored = {"features": examples[0].names, "without": dict(zip(folds, made, strict=True))}
    content = json.dumps(stored, separators=(",", ":")).encode()
    scorer.WEIGHTS.write_bytes(content)
    module = Path(scorer.__file__)
    line = f'WEIGHTS_SHA256 = "{hashlib.sha256(content).hexdigest()}"'
    module.write_text(re.sub(r'WEIGHTS_SHA256 = ".*"', line, module.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
