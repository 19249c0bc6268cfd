"""Any of the book's models as a scikit-learn classifier."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bearingdx.data.dataset import Recording, State
from bearingdx.errors import UserError
from bearingdx.experiment.device import pick_device, repeatable
from bearingdx.experiment.method import denoises
from bearingdx.experiment.presets import preset
from bearingdx.experiment.ready import make_ready
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.trained import Trained
from bearingdx.experiment.trainer import fit


class Classifier(ClassifierMixin, BaseEstimator):
    """A model with its paper's training, on windows that you have cut and split yourself.

    It trains on every window that it is given, keeps the last epoch, and stores no record.

    Parameters
    ----------
    model : str
        A model's name.
    fs : float
        The windows' sample rate, in Hz.
    epochs, steps, lr, batch_size, scaling, options : optional
        As for a `Method`. By default, the paper's. A denoiser gets the same epochs or steps.
    random_state : int

    Attributes
    ----------
    classes_ : array
    trained_ : Trained

    Examples
    --------
    >>> x = np.random.default_rng(0).standard_normal((8, 256))
    >>> Classifier("mlp", epochs=1).fit(x, ["sound", "worn"] * 4).predict(x).shape
    (8,)
    """

    def __init__(
        self,
        model: str = "sparrow",
        *,
        fs: float = 12_000,
        epochs: int | None = None,
        steps: int | None = None,
        lr: float | None = None,
        batch_size: int | None = None,
        scaling: str | None = None,
        options: dict[str, Any] | None = None,
        random_state: int = 0,
    ) -> None:
        self.model = model
        self.fs = fs
        self.epochs = epochs
        self.steps = steps
        self.lr = lr
        self.batch_size = batch_size
        self.scaling = scaling
        self.options = options
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> "Classifier":
        """Train a new model.

        Parameters
        ----------
        X : array, shape (n_windows, n_samples)
        y : array, shape (n_windows,)

        Returns
        -------
        Classifier
            Itself.
        """
        windows, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, targets = np.unique(labels, return_inverse=True)
        # A class's windows, end to end, are cut apart again at the very same places.
        recordings = [
            State(str(k), str(k)).recording(windows[targets == k].ravel(), self.fs, str(k))
            for k in range(len(self.classes_))
        ]
        spec = self._spec(windows.shape[1])
        if denoises(spec):
            raise UserError(f"{self.model} is a denoiser. Use {self.model}_cnn_transformer.")
        denoiser = _train(spec.pretrained, recordings, self.fs) if spec.pretrained else None
        self.trained_ = _train(spec, recordings, self.fs, denoiser.to_bytes() if denoiser else None)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float32]:
        """The probability of each of `classes_`.

        Parameters
        ----------
        X : array, shape (n_windows, n_samples)

        Returns
        -------
        array, shape (n_windows, n_classes)
        """
        check_is_fitted(self)
        return self.trained_.predict(validate_data(self, X, reset=False, dtype=np.float32))

    def predict(self, X: ArrayLike) -> NDArray:
        """The likeliest class.

        Parameters
        ----------
        X : array, shape (n_windows, n_samples)

        Returns
        -------
        array, shape (n_windows,)
        """
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def _spec(self, length: int) -> Spec:
        shared: dict[str, Any] = {"select": "last", "patience": None, "seed": self.random_state}
        if self.epochs or self.steps:
            shared |= {"epochs": self.epochs or 1, "steps": self.steps}
        given = {name: getattr(self, name) for name in ("lr", "batch_size", "scaling", "options")}
        spec = preset(self.model, **{name: v for name, v in given.items() if v is not None})
        inner = spec.pretrained.but(**shared) if spec.pretrained else None
        spec = spec.but(**shared, pretrained=inner)
        return spec.but(window=length, hop=length, max_samples=None, tenths=(10, 0, 0))


def _train(
    spec: Spec, recordings: list[Recording], fs: float, denoiser: bytes | None = None
) -> Trained:
    device = pick_device()
    with repeatable(device):
        ready = make_ready(spec, recordings, fs, device, denoiser)
        fit(ready.learner, ready.data, ready.device, ready.precision == "bfloat16")
    return ready.trained
