import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from sklearn.linear_model import LogisticRegression
from torch import nn

from bearingdx.errors import UserError
from bearingdx.experiment import (
    RIVALS,
    TASKS,
    Board,
    benchmark,
    by_recording,
    entrant,
    prepare,
    run,
)
from bearingdx.experiment.board import scoring
from bearingdx.experiment.freshness.syntax import digest
from bearingdx.experiment.predictions import Source
from bearingdx.experiment.trained import build, infer
from bearingdx.report.benchmark import as_files, as_latex

# A task whose runs change must get a new version, and a new line here.
VERSIONS = {
    "noise": (1, "f5f49895c906"),
    "coloured_noise": (1, "0921b53a189f"),
    "impulsive_noise": (1, "cd43b2a9d5a6"),
    "new_load": (1, "02cf4b617323"),
    "new_speed": (1, "f5be85419506"),
    "fault_and_speed": (1, "17057e07fb95"),
    "few_shot": (1, "a904601dafd8"),
    "new_bearing": (1, "b7ce6cb301db"),
    "new_machine": (1, "07a1e10fb956"),
}


class Flat(nn.Module):
    def __init__(self, n_classes, n_samples):
        super().__init__()
        self.layer = nn.Linear(n_samples, n_classes)

    def forward(self, x):
        assert x.ndim == 2
        return self.layer(x)


class WithChannel(nn.Module):
    def __init__(self, in_channels, width=4, num_classes=10):
        super().__init__()
        self.filters = nn.Conv1d(in_channels, width, 16, 8)
        self.head = nn.Linear(width, num_classes)

    def forward(self, x):
        return self.head(self.filters(x).abs().mean(2))


class LengthFirst(Flat):
    def __init__(self, length, k):
        super().__init__(k, length)


class NearestMean:
    def fit(self, x, y):
        self.means = np.array([abs(np.fft.rfft(x[y == k])).mean(0) for k in np.unique(y)])

    def predict(self, x):
        return (abs(np.fft.rfft(x)) @ self.means.T - (self.means**2).sum(1) / 2).argmax(1)


class Spy:
    def fit(self, x, y, fs, classes):
        pass

    def predict(self, x, rpm, orders, recordings):
        assert len(x) == len(rpm) == len(orders) == len(recordings)
        assert np.allclose(x.std(1), 1, atol=1e-3)
        assert all(abs(samples.std() - 1) < 1e-3 for samples, _ in recordings)
        return np.zeros(len(x), int)


@pytest.fixture(autouse=True)
def one_worker(monkeypatch):
    monkeypatch.setenv("BEARINGDX_WORKERS", "1")


def test_a_task_changes_only_with_its_version():
    now = {
        name: (task.version, digest([task.metric, [spec.key for spec in task.runs]]))
        for name, task in TASKS.items()
    }
    assert now == VERSIONS


def samples_of(windows):
    """For each recording, which of its samples lie in some window."""
    found = {}
    for recording, _, starts in windows.by_recording():
        used = np.zeros(len(recording.samples), bool)
        for start in starts:
            used[start : start + windows.length] = True
        found[recording.name] = recording, used
    return found


@pytest.mark.parametrize("name", TASKS)
def test_no_sample_and_no_held_out_bearing_is_on_two_sides(real_data, name):
    for spec in {spec.but(seed=0) for spec in TASKS[name].runs}:
        data = prepare(spec)
        assert not len(data.validation)
        trained = samples_of(data.train)
        for windows in {id(test.windows): test.windows for test in data.tests}.values():
            tested = samples_of(windows)
            assert tested
            for file in trained.keys() & tested.keys():
                assert not (trained[file][1] & tested[file][1]).any()
            bearings = [{r.bearing for r, _ in side.values()} for side in (trained, tested)]
            rigs = [{r.row["rig"] for r, _ in side.values()} for side in (trained, tested)]
            if name == "new_bearing":  # CWRU has one healthy bearing, so a load is held out
                assert bearings[0] & bearings[1] == {"healthy"}
                assert not trained.keys() & tested.keys()
            if name == "new_machine":
                assert not bearings[0] & bearings[1]
                assert (len(rigs[0]), len(rigs[1] - rigs[0])) == (5, 1)
        if name == "few_shot":
            assert np.bincount(data.train.labels).tolist() == [5] * 10
            assert data.train.n_independent == 50


@pytest.mark.parametrize(
    "model", [Flat, WithChannel, LengthFirst, LogisticRegression(max_iter=5), NearestMean]
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_each_kind_of_entrant_is_scored(model):
    scores = benchmark(model, ["new_speed"], budget="quick", profile="smoke", name="mine")
    (row,) = scores.itertuples()
    assert (row.model, row.task, row.simulated) == ("mine", "new_speed", True)
    assert 0 <= row.low <= row.score <= row.high <= 100


def test_a_built_module_starts_from_new_weights_and_is_left_alone():
    given = WithChannel(1)
    before = given.head.weight.clone()
    spec = entrant(given).enter(TASKS["noise"].cases[0])
    first, again, other = (build(spec.but(seed=k), 10).module.head.weight for k in (0, 0, 1))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert not torch.equal(first, before)
    assert torch.equal(given.head.weight, before)


def test_a_batch_of_one_does_not_mislead_about_the_channel_axis():
    network = build(entrant(WithChannel).enter(TASKS["noise"].cases[0]), 4)
    assert infer(network, torch.ones(1, 1024)).shape == (1, 4)


def test_a_wrong_shape_on_any_task_stops_all_training(private_cache):
    def fixed_length(n_classes):
        return nn.Linear(1024, n_classes)

    with pytest.raises(UserError, match=r"new_speed: fixed_length must return .*\(7, 1, 2048\)"):
        benchmark(fixed_length, ["noise", "new_speed"], profile="smoke")
    assert not list(private_cache.glob("results/*"))


def test_wrong_predictions_are_explained():
    class Words(NearestMean):
        def predict(self, x):
            return ["healthy"] * len(x)

    with pytest.raises(UserError, match=r"Words\.predict must return a class from 0 to 9"):
        benchmark(Words, "few_shot", budget="quick", profile="smoke")


def test_a_new_machine_shows_speed_and_geometry_but_no_level():
    (spec, *_) = Board([Spy], ["new_machine"]).specs
    assert len(run(spec.but(data=["mfpt", "ims", "hit_sm"]), profile="smoke")) == 1
    with pytest.raises(UserError, match="absolute level"):
        Board([entrant("wdcnn", scaling="global")], ["new_machine"])


def test_the_speed_is_withheld_where_it_is_the_answer():
    def speeds(windows, fs, rpm):
        return rpm[:, None]

    board = Board([entrant(LogisticRegression(), features=speeds), Spy])
    assert ("LogisticRegression", "fault_and_speed") not in board.entries
    assert [task for name, task in board.entries if name == "Spy"] == ["new_machine"]
    with pytest.raises(UserError, match="part of the answer"):
        benchmark(LogisticRegression(), "fault_and_speed", features=speeds)


@pytest.mark.parametrize("budget", ["quick", "default"])
def test_all_entrants_get_the_same_data_and_steps(budget):
    board = Board([Flat, *RIVALS], budget=budget)
    for (_, task), specs in board.entries.items():
        for spec, own in zip(specs, board.entries["Flat", task], strict=True):
            assert spec.task == own.task
            for name in ("steps", "batch_size", "augment", "seed", "scaling"):
                assert getattr(spec, name) == getattr(own, name)
    assert set(board.specs) <= set(Board([Flat, *RIVALS]).specs)
    with pytest.raises(UserError, match="Unknown setting of an entrant 'steps'"):
        entrant(Flat, steps=10**6)


def test_the_long_budget_follows_a_models_speed_and_is_kept(real_data):
    def slow(n_classes, n_samples):
        return nn.Sequential(nn.Linear(n_samples, 8192), nn.Linear(8192, n_classes))

    def steps(model):
        return Board([model], ["few_shot"], "long").specs[0].steps

    assert steps(Flat) > steps(slow) >= TASKS["few_shot"].cases[0].steps
    assert steps(Flat) == steps(Flat)
    tfpnet = Board(["tfpnet"], ["new_speed"], "long").specs[0]
    assert (tfpnet.lr, tfpnet.augment) == (0.01, ("shuffle", "scale", "band_mask"))


def test_a_recording_has_one_vote_and_each_class_one_share():
    sources = [Source("a", "", 0, 0, "3"), Source("b", "", 0, 0, "2"), Source("c", "", 1, 0, "1")]
    windows = {"load": None, "recordings": [source._asdict() for source in sources]}
    record = {"classes": ["healthy", "ball", "outer"], "test_windows": [windows]}
    test = {"load": None, "predicted": "001" + "02" + "2"}
    assert by_recording(record, test)["said"].tolist() == ["healthy", "healthy", "outer", "outer"]
    assert scoring.balanced_per_recording(record, test) == pytest.approx((75 + 0) / 2)


def test_the_interval_on_a_new_machine_is_students_over_the_rigs():
    per_rig = [40, 55, 30, 62, 48, 51]
    found = scoring.score_of(pd.DataFrame({"fold": range(6), "score": per_rig}), "per recording")
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(per_rig, 0).confidence_interval()
    )


def test_holms_correction():
    found = scoring.holm([0.02, np.nan, 0.001, 0.5, 0.021])
    assert found == pytest.approx([0.06, np.nan, 0.004, 0.5, 0.06], nan_ok=True)


def test_a_model_of_the_book_needs_neither_training_nor_data(private_cache, monkeypatch):
    monkeypatch.setenv("BEARINGDX_DATA", str(private_cache))
    scores = benchmark("wdcnn", ["noise", "new_machine"])
    assert not list(private_cache.glob("results/*"))
    assert scores.groupby("task", sort=False)["model"].agg(set).tolist() == [
        {*RIVALS},
        {*RIVALS, "ghostnet", "diagnose"},
    ]
    others = scores[scores["model"] != "wdcnn"]
    assert (others["p_holm"] >= others["p"]).all()
    own = scores[scores["model"] == "wdcnn"].set_index("task")["score"]
    assert others["lead"].tolist() == pytest.approx(
        (own[others["task"]].to_numpy() - others["score"]).tolist()
    )

    scores.loc[scores["model"] == "wdcnn", "model"] = r"=a_b%$\x"
    assert r"=a\_b\%\$\textbackslash{}x" in as_latex(scores)
    files = as_files(scores)
    assert b"\n'=a_b" in files["scores.csv"]
    assert files["scores.pdf"].startswith(b"%PDF")
    assert b"/Image" not in files["scores.pdf"].replace(b"/ImageB /ImageC /ImageI", b"")


OWN_FILE = """
from dataclasses import dataclass
from helper import spectrum

@dataclass
class sparrow:
    power: float = {power}

    def fit(self, x, y):
        self.means = [spectrum(x[y == k]).mean(0) ** self.power for k in range(y.max() + 1)]

    def predict(self, x):
        return [min(range(len(self.means)), key=lambda k: abs(row - self.means[k]).sum())
                for row in spectrum(x)]

if __name__ == "__main__":
    raise SystemExit("run as a script")
"""


def test_the_command_trains_only_the_entrant_and_sees_an_edit(real_data, tmp_path, private_cache):
    (tmp_path / "helper.py").write_text("import numpy\nspectrum = lambda x: abs(numpy.fft.rfft(x))")

    def command(power):
        (tmp_path / "code.py").write_text(OWN_FILE.format(power=power))
        line = [sys.executable, "-P", "-c", "from bearingdx.cli import main; main()", "benchmark"]
        line += ["code.py:sparrow", "--task", "few_shot", "--quick", "--out", "out"]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)

    def scores():
        return pd.read_csv(tmp_path / "out/scores.csv", index_col="model")["score"]

    assert command(1).returncode == 0
    first = scores()
    assert {"sparrow", "sparrow (book)", "forest"} <= set(first.index)
    (record,) = private_cache.glob("results/*.json")
    assert json.loads(record.read_text())["spec"]["per_class"] == 5
    assert command(3).returncode == 0
    assert scores()["sparrow"] < first["sparrow"]

    (tmp_path / "out/scores.tex").write_text("my own words")
    assert "did not write" in command(2).stderr
    assert (tmp_path / "out/scores.tex").read_text() == "my own words"
