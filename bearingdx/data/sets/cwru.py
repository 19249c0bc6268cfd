"""Case Western Reserve University: ten classes of drive-end bearing, at four loads.

Each fault and size (in thousandths of an inch) is one physical bearing, run at all four loads.
Outer-race faults are those at 6 o'clock.
"""

from pathlib import Path

from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.table import manifest

URL = "https://engineering.case.edu/sites/default/files/{}"
# The published runs had only this much of two healthy files, so no more is read from anyone's copy.
SAMPLES_READ = {98: 112_640, 100: 112_640}


def _read(state: State, paths: list[Path]) -> list[Recording]:
    from scipy.io import loadmat

    number = int(paths[0].stem)
    variable = f"X{number:03d}_DE_time"  # by number: the official 99.mat also holds file 98
    contents = loadmat(paths[0], variable_names=[variable])
    if variable not in contents:
        raise ValueError(f"it has no variable {variable}")
    samples = contents[variable].ravel()[: SAMPLES_READ.get(number)]
    return [state.recording(samples, state.fs, paths[0].name)]


DATASETS = [
    Dataset(
        name="cwru",
        title="CWRU",
        fs=12_000,
        states=manifest(__file__, URL, channel="DE", bearing_model="6205"),
        read=_read,
        load_unit="hp",
        credit="Case Western Reserve University Bearing Data Center; no licence stated.",
    )
]
