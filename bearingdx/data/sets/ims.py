"""The University of Cincinnati's IMS centre: 29 seconds from one week in which a bearing wore out.

This is the first bearing of their second test. It counts as sound until 03:00 on 16 February 2004,
when the lines of its outer race begin to grow. Both classes are therefore one physical bearing.
"""

from pathlib import Path

import numpy as np

from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.table import manifest

URL = (
    "https://raw.githubusercontent.com/RicardoPSLopes/IMS-DATASET/"
    "24d07ee057edac93866aef41e369539dce303da0/data/{}"
)
FS = 20_480
RPM = 2000


def _read(state: State, paths: list[Path]) -> list[Recording]:
    return [state.recording(np.loadtxt(path, usecols=0), FS, path.name) for path in paths]


DATASETS = [
    Dataset(
        name="ims",
        title="IMS",
        fs=FS,
        states=manifest(
            __file__, URL, speed_rpm=RPM, load=RPM, bearing_id="bearing 1", bearing_model="IMS"
        ),
        read=_read,
        load_unit="rpm",
        credit="Qiu, Lee, Lin and Yu (2006), Center for Intelligent Maintenance Systems, "
        "University of Cincinnati; downloaded from a third party's copy.",
    )
]
