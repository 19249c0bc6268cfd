"""Harbin's Sensing and Measurement laboratory: a sound bearing and six faulty, at three speeds.

A class's number is the arc of its flaw, in degrees. The gain differs between files and gives the
class away, so scale each window. This is not the set called ``hit``.
"""

from pathlib import Path

from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.table import manifest

URL = (
    "https://raw.githubusercontent.com/hitwzc/Bearing-datasets/"
    "12e46cd1b4a40f396c2bd6e245be5bafe18b1989/SpectraQuest%20MFS%20dataset/{}"
)
FS = 51_200


def _read(state: State, paths: list[Path]) -> list[Recording]:
    from scipy.io import loadmat

    # Each file has one variable, under a name of its own.
    (samples,) = (x for name, x in loadmat(paths[0]).items() if not name.startswith("__"))
    return [state.recording(samples, FS, paths[0].name)]


DATASETS = [
    Dataset(
        name="hit_sm",
        title="HIT-SM",
        fs=FS,
        states=manifest(__file__, URL, bearing_model="6205"),
        read=_read,
        load_unit="rpm",
        credit="Harbin Institute of Technology, Sensing and Measurement laboratory; free to use. "
        "Cite doi:10.1088/1361-6501/ac7941.",
    )
]
