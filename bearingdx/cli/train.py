"""``bearingdx train``."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from bearingdx.errors import UserError
from bearingdx.writing import check_file, write_whole

if TYPE_CHECKING:
    from bearingdx.data import Dataset


def train(
    model: Annotated[
        str, Option(help="A model of the book, with its paper's settings; or FILE.py:NAME.")
    ] = "cnn_kan",
    data: Annotated[
        str, Option(help="A data set, or a folder with one sub-folder per class.")
    ] = "simulated",
    load: Annotated[
        float | None, Option(help="The load or speed, in the data's unit. Default: all.")
    ] = None,
    split: Annotated[
        str | None,
        Option(
            help="random, time (the default), recording (a folder's), condition, bearing, rig, "
            "or a column of recordings.csv."
        ),
    ] = None,
    snr: Annotated[float | None, Option(help="Add noise at this SNR, in dB.")] = None,
    seed: int = 0,
    fold: int = 0,
    epochs: Annotated[int | None, Option(help="Default: the paper's.")] = None,
    window: Annotated[int | None, Option(help="Samples per window. Default: the paper's.")] = None,
    fs: Annotated[float | None, Option(help="Sample rate of a folder's files, in Hz.")] = None,
    channel: Annotated[
        list[str] | None, Option(help="Their channel: a name, or an index from 0.")
    ] = None,
    save: Annotated[Path | None, Option(help="Write the model here, for `predict`.")] = None,
    onnx: Annotated[Path | None, Option(help="Write it here as ONNX, with its scaling.")] = None,
    retrain: Annotated[bool, Option("--retrain", help="Ignore stored records.")] = False,
    scheduler: Annotated[str | None, Option(help="Train on this Dask scheduler.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only estimate the time.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the whole record.")] = False,
) -> None:
    """Train one model and score it, or find its stored record."""
    from bearingdx.data import open_dataset
    from bearingdx.data.catalogue import is_built_in
    from bearingdx.experiment import load_model, plan, preset, run, save_model
    from bearingdx.models.adapter import named_model
    from bearingdx.scores import SCORES

    maker = named_model(model)
    if save and not isinstance(maker, str):
        raise UserError("A saved model holds no code, so yours could not be opened. Use --onnx.")
    if save and onnx and save.resolve() == onnx.resolve():
        raise UserError("--save and --onnx need two different files.")
    if save:
        from bearingdx.experiment.weights import is_saved_model

        check_file(save, is_ours=is_saved_model)
    changes: dict[str, Any] = {"data": data, "load": load, "seed": seed, "fold": fold}
    changes |= {"fs": fs, "channel": one_channel(channel)}
    if split:
        changes["split"] = split
    if split in ("bearing", "rig"):
        changes["labels"] = "fault"
    if split == "condition" and is_built_in(data) and _classes_differ(open_dataset(data)):
        changes["labels"] = "fault"
    if snr is not None:
        changes["snr_db"] = snr
    if epochs is not None:
        changes |= {"epochs": epochs, "steps": None}
    if window is not None:
        changes |= {"window": window, "hop": max(window // 4, 1)}
    spec = preset(maker, keep_weights=bool(save or onnx), **changes)
    if onnx:
        from bearingdx.experiment.portable import check_portable, is_exported, to_onnx

        check_portable(spec)
        check_file(onnx, is_ours=is_exported)
    if dry_run:
        return print(f"{plan(spec, retrain=retrain)}.")

    runs = run(spec, retrain=retrain, train_missing=True, scheduler=scheduler)
    record = runs["record"][0]
    if save:
        save_model(runs, save)
    if onnx:
        write_whole(onnx, to_onnx(load_model(runs)))
    shown = list(SCORES) if "confusion" in runs else ["snr_out_db"]
    if as_json:  # with several test sets, the scores are their means
        return print(json.dumps(runs[shown].mean().to_dict() | record))
    print(f"{spec.name} on {record['data_title']}, {spec.split} split, seed {seed}")
    print(f"{record['parameters']:,} parameters, trained in {record['train_s']:.0f} s")
    if record["split_by_time"]:
        print(f"One recording only, so split by time: {', '.join(record['split_by_time'])}")
    names = {"test_load": "load", "test_snr_db": "snr_db", "n_test": "windows"}
    names |= {"n_independent": "independent", **{name: name.split("_")[0] for name in shown}}
    table = runs[[*names]].fillna({"test_load": "all"}).rename(columns=names)
    print(table.round(2).replace(float("inf"), "clean").to_string(index=False))
    if "confusion" not in runs:
        print(f"This is a denoiser alone. With its classifier it is {model}_cnn_transformer.")
    for path in filter(None, [save, onnx]):
        print(f"Saved {path}")


def one_channel(channels: list[str] | None) -> str | None:
    """The channel that ``--channel`` names, if any. A model reads only one."""
    if channels and len(set(channels)) > 1:
        raise UserError("A model reads one channel. Give --channel once.")
    return channels[0] if channels else None


def _classes_differ(dataset: "Dataset") -> bool:
    """Whether a data set's classes name the speed, so that only the fault carries across speeds."""
    return {state.label for state in dataset.select(dataset.loads[:1])} != {*dataset.classes}


COMMANDS = [train]
