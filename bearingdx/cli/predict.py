"""``bearingdx predict``: apply a saved model to new recordings."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from bearingdx.cli.train import one_channel
from bearingdx.errors import UserError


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
    """Classify recordings with a saved model. One unlike its training recordings gets no class."""
    from bearingdx.experiment import open_model, predict_file

    named = one_channel(channel)
    trained = open_model(model)
    results: list[dict[str, Any]] = []
    for path in files:
        try:
            found = predict_file(trained, path, fs=fs, channel=named)
        except UserError as error:  # one bad file does not cost the others their results
            found = {"error": str(error)}
            print(f"Error: {error}", file=sys.stderr)
        results.append({"file": str(path)} | found)
        if "class" in found and not as_json:
            votes = (f"{name} {n}" for name, n in found["votes"].items() if n)
            print(f"{path}: {found['class'] or 'no class'} (windows: {', '.join(votes)})")
            for note in filter(None, [found["reason"], *found["notes"]]):
                print(f"  {note}")
    if as_json:
        print(json.dumps(results))
    if any("error" in result for result in results):
        raise Exit(1)


COMMANDS = [predict]
