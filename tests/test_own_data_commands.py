"""From a folder of files to a saved model, and from that model to new files."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from bearingdx.cli import app
from bearingdx.data import Machine, open_dataset, simulate
from bearingdx.data.folder import folder_dataset
from bearingdx.errors import UserError
from bearingdx.experiment import Trained, preset, run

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
    assert (dataset.classes, dataset.fs) == (list(FAULTS), 9_000)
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
    _, record = trained
    assert (record["spec"]["split"], record["split_by_time"]) == ("recording", [])
    assert record["tests"][0]["n_independent"] >= 2 * 9  # a tenth of a file would give one each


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


@pytest.mark.parametrize("name", ["Note 2.wav", "notes.wav", "note A.txt", "license_plate.wav"])
def test_a_recording_is_used_whatever_it_is_called(tmp_path, name):
    file = fill(tmp_path, takes=1) / "healthy" / name
    if file.suffix == ".txt":
        np.savetxt(file, simulate([], 0.1, rng=0))
    else:
        record(file, [], 7)
    assert f"healthy/{name}" in set(folder_dataset(tmp_path, fs=12_000).table()["signal_id"])


def test_a_folder_is_not_passed_over_for_the_built_in_set_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(fill(tmp_path / "rig").parent)
    assert "Write ./rig for the folder" in str(command("train", "--data", "rig").exception)
    for folder in ("./rig", Path("rig")):
        assert open_dataset(folder).classes == list(FAULTS)


def test_python_does_with_a_folder_what_the_command_does(trained):
    model, record = trained
    for folder in (model.with_name("pumps"), str(model.with_name("pumps"))):
        spec = preset("cnn_1d", data=folder, epochs=15, keep_weights=True)
        assert spec.key == record["key"]
    assert (spec.split, spec.max_samples) == ("recording", None)


def test_the_rate_at_which_a_sound_machine_was_recorded_does_not_give_it_away(tmp_path):
    for take in range(6):
        for i, (label, fs) in enumerate({"slow": 12_000, "fast": 48_000}.items()):
            (tmp_path / label).mkdir(exist_ok=True)
            noise = np.random.default_rng([take, i]).normal(0, 0.1, 2 * fs)
            soundfile.write(tmp_path / label / f"{take}.wav", noise, fs, "FLOAT")
    spec = preset("forest", data=tmp_path, hop=1024, tenths=(5, 0, 5), options={"trees": 20})
    for split in ("recording", "random"):
        assert run(spec.but(split=split, decimate=None))["accuracy"][0] < 65  # chance is 50


def test_save_replaces_a_saved_model_but_never_a_recording(trained, tmp_path):
    folder = fill(tmp_path / "pumps", takes=2)
    recording = folder / "healthy" / "0.wav"
    before = recording.read_bytes()
    words = "train", "--model", "mlp", "--epochs", 1, "--data", folder, "--save"
    assert "did not write it" in str(command(*words, recording).exception)
    assert recording.read_bytes() == before
    earlier = shutil.copy(trained[0], tmp_path / "earlier")
    assert command(*words, earlier).exit_code == 0
    assert Trained.load(earlier).spec.model == "mlp"


def test_a_second_channel_is_refused_not_dropped(trained):
    for words in (["train"], ["predict", trained[0], "a.wav"]):
        assert "one channel" in str(command(*words, "--channel", 0, "--channel", 1).exception)


def test_any_changed_byte_of_a_saved_model_is_refused(trained):
    content = trained[0].read_bytes()
    for place in (content.index(b"12000"), len(content) // 2, len(content) - 1):
        damaged = bytearray(content)
        damaged[place] ^= 2
        with pytest.raises(UserError, match="checksum"):
            Trained.from_bytes(bytes(damaged))


def test_a_recording_is_not_taken_for_a_model(tmp_path):
    wav = record(tmp_path / "a.wav", [], 0)
    assert "not a whole model" in str(command("predict", wav, wav).exception)
