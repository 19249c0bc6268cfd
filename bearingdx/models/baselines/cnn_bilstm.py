"""The CNN-BiLSTM baseline of Chen et al. (2025), whose sizes the paper does not give."""

from torch import Tensor, nn

from bearingdx.models.baselines.plain_cnn import WIDTH, Classifier, convolutions


class CNNBiLSTM(Classifier, name="cnn_bilstm"):
    """The shared convolutions, an LSTM in each direction, and the mean of their states.

    References
    ----------
    Chen et al. (2025), Sensors. doi:10.3390/s25175219
    """

    title = "CNN-BiLSTM"

    def __init__(self, n_classes: int, n_samples: int) -> None:
        super().__init__(n_classes, n_samples, 2 * WIDTH)
        self.body = convolutions()
        self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=True)

    def embed(self, x: Tensor) -> Tensor:
        states, _ = self.lstm(self.body(x).mT)
        return states.mean(1)
