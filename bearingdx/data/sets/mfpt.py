"""The Society for Machinery Failure Prevention Technology: two race faults, each at three loads.

The shaft is stated to turn at 1500 rpm, and really turns about 1% slower.
"""

from pathlib import Path

from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.table import manifest

URL = (
    "https://raw.githubusercontent.com/mathworks/RollingElementBearingFaultDiagnosis-Data/"
    "d3efefb6ce84fa1ee6c0311f80f7c89cf903ad1d/{}"
)
FS = 48_828


def _read(state: State, paths: list[Path]) -> list[Recording]:
    from scipy.io import loadmat

    bearing = loadmat(paths[0], simplify_cells=True)["bearing"]
    return [state.recording(bearing["gs"], FS, paths[0].name)]


DATASETS = [
    Dataset(
        name="mfpt",
        title="MFPT",
        fs=FS,
        states=manifest(__file__, URL, speed_rpm=1500, bearing_model="MFPT"),
        read=_read,
        load_unit="lb",
        credit="Eric Bechhoefer, for the MFPT Society; CC BY-NC-SA 4.0.",
    )
]
