"""Jiangnan University: a healthy roller bearing and three faults, each at three speeds.

A class is a fault at one speed, as in the papers that use this set. ``jnu_faults`` leaves out the
healthy recordings. The book calls any rolling element a ball; these are rollers. No geometry is
stated, so the races' orders are those of the lines in its envelope spectra.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.table import manifest

URL = (
    "https://raw.githubusercontent.com/ClarkGableWang/JNU-Bearing-Dataset/"
    "75b33611b51649d1da8ff5999397899420753e5b/{}"
)
FS = 50_000


def _read(state: State, paths: list[Path]) -> list[Recording]:
    samples = np.loadtxt(paths[0], delimiter=",", encoding="utf-8-sig", ndmin=2)
    if samples.shape[1] != 1 or not len(samples):
        raise ValueError("it should hold one column of numbers")
    return [state.recording(samples, FS, paths[0].name)]


JNU = Dataset(
    name="jnu",
    title="JNU",
    fs=FS,
    states=manifest(__file__, URL, rig="jnu", bpfi=7.76, bpfo=5.40),
    read=_read,
    load_unit="rpm",
    credit="Jiangnan University; no licence stated. Cite doi:10.3390/s130608013.",
)
FAULTS = tuple(state for state in JNU.states if state.fault != "healthy")
DATASETS = [JNU, replace(JNU, name="jnu_faults", title="JNU (faults only)", states=FAULTS)]
