"""``bearingdx predict``: apply a saved model to new recordings."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from bearingdx.cli.train import one_channel
from bearingdx.errors import UserError

if TYPE_CHECKING:
    from bearingdx.experiment.trained import Trained

# The usual range of a recording's level, over that of all the training data.
QUIETEST = 1 / 30
LOUDEST = 5


def predict(
    model: Annotated[Path, Argument(help="A file written by `bearingdx train --save`.")],
    files: Annotated[list[Path], Argument(help="Recordings to classify.")],
    fs: Annotated[
        float | None, Option(help="Sample rate in Hz, for files that state none.")
    ] = None,
    channel: Annotated[
        list[str] | None, Option(help="A name, or an index from 0. Default: as in training.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print a list, one entry per file.")] = False,
) -> None:
    """Classify recordings with a saved model. Each window has one vote."""
    from bearingdx.data.files.channel import check_size
    from bearingdx.experiment.trained import Trained

    check_size(model.stat().st_size)
    named = one_channel(channel)
    trained = Trained.load(model)
    results = []
    if trained.model.task == "denoise":
        raise UserError(f"{model} holds a denoiser, which names no class. Train a classifier.")
    for path in files:
        try:
            found = _classify(trained, path, fs, named or trained.spec.channel)
        except UserError as error:  # one bad file does not cost the others their results
            found = {"error": str(error)}
            print(f"Error: {error}", file=sys.stderr)
        results.append({"file": str(path)} | found)
        if "class" in found and not as_json:
            votes = (f"{name} {n}" for name, n in found["votes"].items() if n)
            print(f"{path}: {found['class'] or 'a tie'} (windows: {', '.join(votes)})")
            print(*(f"  {note}\n" for note in found["notes"]), sep="", end="")
    if as_json:
        print(json.dumps(results))
    if any("error" in result for result in results):
        raise Exit(1)


def _classify(
    trained: "Trained", path: Path, fs: float | None, channel: str | int | None
) -> dict[str, Any]:
    import numpy as np

    from bearingdx.data.files import RATE_TOLERANCE, read
    from bearingdx.data.windows import resample

    signal = read(path, fs=fs, channel=channel)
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
    x = np.pad(x, (0, max(window - len(x), 0)), "edge")  # resampling may round a sample away
    windows = x[: len(x) // window * window].reshape(-1, window)
    batches = np.array_split(windows, min(x.size // 2**20 + 1, len(windows)))
    chosen = np.concatenate([trained.predict(batch).argmax(1) for batch in batches])
    counts = np.bincount(chosen, minlength=len(trained.classes))
    votes = {trained.classes[i]: int(counts[i]) for i in np.argsort(-counts, kind="stable")}
    winner = next(iter(votes)) if np.sum(counts == counts.max()) == 1 else None
    return {"class": winner, "votes": votes, "channel": signal.channel, "notes": notes}


COMMANDS = [predict]
