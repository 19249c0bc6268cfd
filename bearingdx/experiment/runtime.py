"""Open a saved model in the way that answers soonest: through ONNX Runtime, without torch."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearingdx.data.files.limits import check_size
from bearingdx.experiment import weights
from bearingdx.experiment.prepared import as_windows, standardise
from bearingdx.experiment.spec import Spec

if TYPE_CHECKING:
    from bearingdx.experiment.trained import Trained

AT_ONCE = 16  # windows; few enough to stay in the cache


class OnnxModel:
    """A saved classifier's ONNX graph, ready to run. `open_model` makes one.

    Attributes
    ----------
    spec, classes, fs, scale, familiar
        As for `Trained`.
    """

    def __init__(self, graph: bytes, about: dict[str, Any]) -> None:
        import onnxruntime

        self.spec = Spec.from_dict(about["spec"])
        self.classes: list[str] = about["classes"]
        self.fs: float = about["fs"]
        self.scale: tuple[float, float] = about["scale"]
        self.familiar: dict[str, Any] | None = about.get("familiar")
        self._session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def predict(self, windows: ArrayLike) -> NDArray[np.float32]:
        """Apply the model to raw windows.

        Parameters
        ----------
        windows : array, shape (n, spec.window)
            At the rate `fs`.

        Returns
        -------
        array, shape (n, n_classes)
            Class probabilities: those of `Trained.predict`, but for rounding.
        """
        x = as_windows(windows, self.spec)
        if isinstance(self.spec.features, str):
            from bearingdx.data.features import FEATURES

            offset, divisor = standardise(x, self.spec, self.scale)
            x = FEATURES[self.spec.features]((x - offset) / divisor, self.fs)
        batches = (x[start : start + AT_ONCE] for start in range(0, len(x), AT_ONCE))
        return np.concatenate([self._session.run(None, {self._input: some})[0] for some in batches])


def open_model(path: str | Path) -> "OnnxModel | Trained":
    """Open a saved classifier, to apply it.

    Parameters
    ----------
    path : path
        A file written by ``bearingdx train --save``. A damaged one is refused.

    Returns
    -------
    OnnxModel or Trained
        The first, if the file holds a graph and ONNX Runtime is installed. It opens sooner, and is
        faster on a few windows. On thousands, `Trained.load` usually is.
    """
    check_size(Path(path).stat().st_size)
    content = Path(path).read_bytes()
    if find_spec("onnxruntime"):
        with weights.naming_damage(str(path)):
            graph, about = weights.graph_of(content)
            if graph:
                return OnnxModel(graph, about)
    from bearingdx.experiment.trained import Trained

    return Trained.from_bytes(content, name=str(path))
