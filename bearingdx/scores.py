"""What a confusion matrix says: accuracy, precision, recall and the like."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

SCORES = ("accuracy", "balanced_accuracy", "precision", "recall", "f1", "fpr")


def scores(confusion: ArrayLike) -> dict[str, Any]:
    """Scores in percent from confusion matrices (..., true, predicted).

    All but accuracy are means over the classes present, each against the rest.

    Parameters
    ----------
    confusion : array, shape (..., n_classes, n_classes)
        Counts of windows.

    Returns
    -------
    dict of array, shape (...)
        ``accuracy``, ``balanced_accuracy``, ``precision``, ``recall``, ``f1`` and ``fpr``.

    Examples
    --------
    >>> float(scores([[9, 1], [0, 10]])["accuracy"])
    95.0
    """
    counts = np.asarray(confusion, float)
    hits, true, said = np.einsum("...ii->...i", counts), counts.sum(-1), counts.sum(-2)
    total = true.sum(-1, keepdims=True)

    def mean(top: Any, bottom: Any) -> Any:
        return 100 * np.mean(top / np.maximum(bottom, 1), -1, where=true > 0)

    recall = mean(hits, true)
    return {
        "accuracy": 100 * hits.sum(-1) / total[..., 0],
        "balanced_accuracy": recall,
        "precision": mean(hits, said),
        "recall": recall,
        "f1": mean(2 * hits, true + said),
        "fpr": mean(said - hits, total - true),
    }
