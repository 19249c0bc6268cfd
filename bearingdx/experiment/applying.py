"""Apply a saved model to whole files."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bearingdx.data.familiar import Familiar
from bearingdx.data.files import RATE_TOLERANCE, read
from bearingdx.data.windows import resample
from bearingdx.errors import UserError
from bearingdx.experiment.method import denoises
from bearingdx.experiment.prepared import CHUNK_SAMPLES
from bearingdx.experiment.runtime import OnnxModel, open_model

if TYPE_CHECKING:
    from bearingdx.experiment.trained import Trained

# The usual range of a recording's level, over that of all the training data.
QUIETEST = 1 / 30
LOUDEST = 5


def predict_file(
    model: "OnnxModel | Trained | str | Path",
    path: str | Path,
    *,
    fs: float | None = None,
    channel: str | int | None = None,
) -> dict[str, Any]:
    """Classify a whole recording, as ``bearingdx predict`` does. Each window has one vote.

    Parameters
    ----------
    model : the path of a saved model, or what `open_model` gives
    path : path
    fs : float, optional
        The sample rate in Hz, of a file that states none.
    channel : str or int, optional
        By default, as in training.

    Returns
    -------
    dict
        The ``class``, or None with a ``reason``; the ``votes``, most first; the ``channel``; and
        ``notes``. ``distance_db`` is how far the recording is from the training recordings of the
        class with most votes, and ``distance_allowed_db`` how far it may be.
    """
    trained = open_model(model) if isinstance(model, str | Path) else model
    if denoises(trained.spec):
        raise UserError("This model is a denoiser, which names no class. Train a classifier.")
    signal = read(path, fs=fs, channel=trained.spec.channel if channel is None else channel)
    window = trained.spec.window
    if signal.fs < (1 - RATE_TOLERANCE) * trained.fs:
        raise UserError(
            f"{path}: it is sampled at {signal.fs:g} Hz and the model at {trained.fs:g} Hz, so it "
            "lacks frequencies that the model uses. Record faster, or train at this rate."
        )
    if len(signal.samples) / signal.fs < window / trained.fs:
        raise UserError(
            f"{path}: it lasts {len(signal.samples) / signal.fs:.3g} s, and the model reads "
            f"windows of {window / trained.fs:.3g} s. Give a longer recording."
        )
    x = resample(signal.samples, signal.fs, trained.fs)
    notes = list(signal.notes)
    if len(x) != len(signal.samples):
        notes.append(f"Resampled from {signal.fs:g} Hz to the model's {trained.fs:g} Hz.")
    if trained.spec.scaling == "global" and not QUIETEST < x.std() / trained.scale[1] < LOUDEST:
        notes.append(
            f"Its level is {x.std() / trained.scale[1]:.2g} times that of the training data, and "
            "this model reads levels. Check that the units are the same."
        )
    if not trained.familiar:
        notes.append(
            "This model was saved without a description of its training recordings, so it names a "
            "class for any recording. Save it again with `bearingdx train --save`."
        )
    x = np.pad(x, (0, max(window - len(x), 0)), "edge")  # resampling may round a sample away
    return judge(trained, x) | {"channel": signal.channel, "notes": notes}


def judge(trained: "OnnxModel | Trained", x: NDArray) -> dict[str, Any]:
    """The votes on a signal at the model's rate, and whether the winner may be named."""
    window = trained.spec.window
    windows = x[: len(x) // window * window].reshape(-1, window)
    batches = np.array_split(windows, min(x.size // CHUNK_SAMPLES + 1, len(windows)))
    chosen = np.concatenate([trained.predict(batch).argmax(1) for batch in batches])
    counts = np.bincount(chosen, minlength=len(trained.classes))
    votes = {trained.classes[i]: int(counts[i]) for i in np.argsort(-counts, kind="stable")}
    winner = next(iter(votes))
    reason = "Two classes have equal votes." if np.sum(counts == counts.max()) > 1 else None
    measured = {}
    if trained.familiar:
        familiar = Familiar.from_dict(trained.familiar)
        distance_db = familiar.distance_db(x, winner)
        allowed_db = familiar.limit_db(winner, len(x))
        measured = {
            "distance_db": round(distance_db, 2),
            "distance_allowed_db": round(allowed_db, 2),
        }
        if votes[winner] <= len(chosen) / 2:
            reason = "No class has more than half of the votes."
        if distance_db > allowed_db:
            reason = (
                f"It is unlike the training recordings of {winner}: {distance_db:.1f} dB from the "
                f"nearest, where {allowed_db:.1f} is allowed. "
                "It may be another fault, speed or machine."
            )
    return {"class": None if reason else winner, "reason": reason, "votes": votes, **measured}
