"""University of Electronic Science and Technology of China: four states of a ball bearing.

Amplitude alone separates the classes, so scale each window.
"""

from pathlib import Path

import numpy as np

from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.table import manifest

URL = (
    "https://raw.githubusercontent.com/ChangLiu2024/UESTC-Bearing-Dataset/"
    "782c6ddddcd63e0ef97019dbfeec9887e36bca1e/Data/{}"
)
FS = 20_000


def _read(state: State, paths: list[Path]) -> list[Recording]:
    from scipy.io import loadmat

    # The three files are consecutive pieces of one recording.
    parts = [loadmat(path, variable_names=["Data"])["Data"].ravel() for path in paths]
    return [state.recording(np.concatenate(parts), FS, paths[0].stem.removesuffix("_1"))]


DATASETS = [
    Dataset(
        name="uestc",
        title="UESTC",
        fs=FS,
        states=manifest(__file__, URL),
        read=_read,
        load_unit="rpm",
        credit="University of Electronic Science and Technology of China; free for research. "
        "Cite doi:10.1109/JSEN.2025.3635217.",
    )
]
