"""From a folder of files to a saved model, and from that model to new files."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from bearingdx.cli import app
from bearingdx.data import Machine, simulate
from bearingdx.data.folder import folder_dataset
from bearingdx.errors import UserError
from bearingdx.experiment.trained import Trained

FAULTS = {"healthy": [], "outer race": ["outer"]}


def record(path, faults, seed, fs=12_000, seconds=1.0, gain=0.2):
    path.parent.mkdir(parents=True, exist_ok=True)
    x = simulate(faults, seconds, Machine(fs=fs), rng=seed)
    soundfile.write(path, gain * x, fs, "FLOAT")
    return path


def fill(folder, takes=3):
    for i, (label, faults) in enumerate(FAULTS.items()):
        for take in range(takes):
            record(folder / label / f"{take}.wav", faults, 10 * i + take)
    return folder


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)))


def test_sub_folders_are_classes_and_bystanders_are_ignored(tmp_path):
    fill(tmp_path, takes=1)
    record(tmp_path / "healthy" / "May" / "fast.wav", [], 5, fs=24_000)
    for name in ".DS_Store", "README.txt", "Thumbs.db", "rig.JPG", "~$log.xlsx", "._0.wav":
        (tmp_path / "healthy" / name).write_text("not a recording")
    (tmp_path / ".ipynb_checkpoints").mkdir()
    dataset = folder_dataset(tmp_path)
    assert (dataset.classes, dataset.fs) == (list(FAULTS), 12_000)
    assert [(r.name, r.fs) for r in dataset.recordings()] == [
        ("healthy/0.wav", 12_000),
        ("healthy/May/fast.wav", 24_000),
        ("outer race/0.wav", 12_000),
    ]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: (p / "ball").mkdir(), "ball holds no recording"),
        (lambda p: (p / "healthy" / "cut.wav").write_text("RIFF"), "cut.wav.*cannot be read"),
        (lambda p: record(p / "outer race" / "copy.wav", [], 0), "under two classes"),
    ],
)
def test_a_faulty_folder_is_refused(tmp_path, spoil, message):
    spoil(fill(tmp_path, takes=1))
    with pytest.raises(UserError, match=message):
        folder_dataset(tmp_path)


def test_a_folder_without_classes_is_refused(tmp_path):
    with pytest.raises(UserError, match="one per class"):
        folder_dataset(fill(tmp_path, takes=1) / "healthy")


def test_clipping_in_a_folder_is_reported(tmp_path):
    x = np.random.default_rng(0).normal(size=5000).clip(-2, 2)
    np.save(fill(tmp_path, takes=1) / "healthy" / "loud.npy", x)
    with pytest.warns(UserWarning, match=r"loud\.npy.*clipped"):
        folder_dataset(tmp_path, fs=12_000)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BEARINGDX_CACHE", str(folder / "cache"))
        options = ["--data", fill(folder / "pumps"), "--save", folder / "model", "--epochs", 15]
        result = command("train", "--model", "cnn_1d", "--json", *options)
    assert result.exit_code == 0, result.exception
    return folder / "model", json.loads(result.stdout)


def test_training_holds_out_whole_files(trained):
    _, run = trained
    assert (run["spec"]["split"], run["split_by_time"]) == ("recording", [])
    assert run["tests"][0]["n_independent"] >= 2 * 9  # a tenth of a file would give one each


def test_new_files_are_classified_also_from_a_higher_rate(trained, tmp_path):
    files = [record(tmp_path / f"{name}.wav", faults, 99) for name, faults in FAULTS.items()]
    files.append(record(tmp_path / "fast.wav", ["outer"], 98, fs=25_600))
    found = json.loads(command("predict", trained[0], *files, "--json").stdout)
    assert [one["class"] for one in found] == [*FAULTS, "outer race"]
    assert [sum(one["votes"].values()) for one in found] == [12_000 // 1024] * 3
    assert [len(one["notes"]) for one in found] == [0, 0, 1]
    assert "Resampled from 25600 Hz" in found[2]["notes"][0]


def test_bad_files_are_named_and_the_others_still_answered(trained, tmp_path):
    np.save(tmp_path / "bare.npy", simulate([], 1, rng=0))
    slow = record(tmp_path / "slow.wav", [], 1, fs=8000)
    short = record(tmp_path / "short.wav", [], 1, seconds=0.05)
    good = record(tmp_path / "good.wav", ["outer"], 1)
    result = command("predict", trained[0], slow, short, tmp_path / "bare.npy", good)
    assert result.exit_code == 1
    for cause in "slow.wav: it is sampled at 8000 Hz", "short.wav: it lasts 0.05 s", "--fs":
        assert cause in result.stderr
    assert "good.wav: outer race" in result.stdout


def test_other_units_change_nothing_unless_the_model_reads_levels(trained, tmp_path):
    loud = record(tmp_path / "loud.wav", [], 1, gain=0.2 * 9.81)
    assert command("predict", trained[0], loud).stdout == f"{loud}: healthy (windows: healthy 11)\n"
    model = Trained.load(trained[0])
    levels = replace(model, spec=model.spec.but(scaling="global"), scale=(0.0, 0.03))
    (tmp_path / "levels").write_bytes(levels.to_bytes())
    assert "Check that the units" in command("predict", tmp_path / "levels", loud).stdout


def test_a_recording_is_not_taken_for_a_model(tmp_path):
    wav = record(tmp_path / "a.wav", [], 0)
    assert "not a whole model" in str(command("predict", wav, wav).exception)
