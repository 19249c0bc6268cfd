"""The baseline with no network: a random forest on classical features."""

from bearingdx.models.custom import Estimator


class Forest(Estimator, name="forest"):
    """Trees on `bearingdx.data.classical.classical`.

    Parameters
    ----------
    trees : int
        How many to grow.

    References
    ----------
    Breiman (2001), Random forests. doi:10.1023/A:1010933404324
    """

    title = "Random forest"

    def __init__(self, n_classes: int, n_samples: int, trees: int = 200) -> None:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(trees, min_samples_leaf=2, class_weight="balanced")
        super().__init__(forest, n_classes)
