"""What made the files beside it, under version 0.1.0 (commit 491ba1b). Never make them again."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import soundfile

from bearingdx.experiment import Spec, load_model, preset, run

CLASSES = ("healthy", "outer_race_007", "inner_race_021")
SMALL = {"load": 0, "classes": CLASSES, "window": 512, "max_samples": 30_000, "keep_weights": True}
SPECS = {
    "network": preset("wdcnn", hop=128, epochs=6, lr=3e-3, **SMALL),
    "forest": preset("forest", options={"trees": 3}, **SMALL),
    "folder": Spec("mlp", data="pumps", split="recording", window=64, hop=64, epochs=1),
}


def windows():
    """Impacts that ring at twelve frequencies, in noise."""
    t = np.arange(512)
    noise = np.random.default_rng(0).uniform(-0.2, 0.2, (12, 512))
    rings = [np.exp(-(t % (70 + 4 * k)) / 9) * np.sin(t * (0.9 + 0.12 * k)) for k in range(12)]
    return np.linspace(0, 2, 12)[:, None] * rings + noise


def write_folder(folder):
    rng = np.random.default_rng(0)
    for name in ("healthy/0", "healthy/1", "worn/0", "worn/1"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / f"{name}.wav", rng.integers(-999, 999, 2000, np.int16), 8000)


if __name__ == "__main__":
    here = Path(sys.argv[1])
    os.environ["BEARINGDX_STORE"] = str(here)
    write_folder(Path("pumps"))
    run(SPECS.values(), train_missing=True, workers=1)
    votes = {n: load_model(SPECS[n]).predict(windows()).tolist() for n in ("network", "forest")}
    (here / "votes.txt").write_text(json.dumps(votes))
