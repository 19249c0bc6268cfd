import json
import math
import os
import signal

import numpy as np
import pytest
import torch
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from torch import nn

from bearingdx.errors import MissingData, UserError
from bearingdx.experiment import (
    Spec,
    Trained,
    analyse,
    grid,
    load_model,
    plan,
    prepare,
    preset,
    rows_of,
    run,
    scores,
    store,
    sweep,
)
from bearingdx.models.baselines import cnn_1d

CLASSES = ("healthy", "outer_race_007", "inner_race_021")
TINY = Spec("mlp", load=0, classes=CLASSES, window=256, max_samples=20_000, epochs=2, snr_db=5)


def outcome(record):
    return {key: record[key] for key in ("key", "history", "tests", "fingerprint", "steps")}


def outcomes(frame):
    return [outcome(record) for record in frame["record"]]


def forbid_training(monkeypatch):
    monkeypatch.setattr(sweep, "_work", lambda *_: pytest.fail("it trained"))


def test_a_network_learns_and_is_scored_on_every_test_set():
    spec = TINY.but(model="cnn_kan", hop=128, epochs=8, lr=3e-3, snr_db=None)
    runs = run(spec.but(test_loads=[1], test_snrs_db=[-20]))
    accuracy = runs.set_index(["test_load", "test_snr_db"])["accuracy"]
    assert min(accuracy[0, math.inf], accuracy[1, math.inf]) > 80  # chance is 33
    assert max(accuracy[0, -20], accuracy[1, -20]) < 60
    assert runs["simulated"].all()


def test_the_second_call_trains_nothing_unless_told_to(monkeypatch):
    first = run(TINY)
    assert outcomes(run(TINY, retrain=True)) == outcomes(first)
    forbid_training(monkeypatch)
    assert outcomes(run(TINY)) == outcomes(first)
    with pytest.raises(pytest.fail.Exception):
        run(TINY, retrain=True)


def test_records_do_not_depend_on_the_number_of_workers():
    specs = grid(TINY, model=["mlp", "cnn_kan"], seed=[0, 1])
    alone, shared = (outcomes(run(specs, retrain=True, workers=n)) for n in (1, 2))
    assert alone == shared
    assert alone[0]["history"] != alone[1]["history"]


def test_rivals_are_tested_on_the_same_noisy_windows_and_scaled_by_training_data_alone():
    spec = TINY.but(scaling="global")
    recordings = list(prepare(spec).train.recordings)
    a, b = (prepare(s, recordings) for s in (spec, spec.but(model="kan", epochs=9)))
    np.testing.assert_array_equal(a.test_arrays(a.tests[0])[0], b.test_arrays(b.tests[0])[0])
    for recording in recordings:
        recording.samples[14_000:] *= 100
    assert prepare(spec, recordings).scale == a.scale


def test_scores_are_scikit_learns():
    true, said = np.random.default_rng(0).integers(4, size=(2, 200))
    said[said == 3] = 0
    found = scores(metrics.confusion_matrix(true, said))
    expected = metrics.precision_recall_fscore_support(true, said, average="macro", zero_division=0)
    np.testing.assert_allclose(
        [found[n] / 100 for n in ("precision", "recall", "f1")], expected[:3]
    )
    matrices = metrics.multilabel_confusion_matrix(true, said)
    assert found["fpr"] == pytest.approx(100 * (matrices[:, 0, 1] / matrices[:, 0].sum(1)).mean())


def test_an_edited_model_gets_a_new_run_but_a_speed_up_does_not(monkeypatch):
    spec = TINY.but(model="cnn_kan", epochs=1)
    run(spec)
    monkeypatch.setattr(cnn_1d, "ReLUMaxPool", lambda: nn.Sequential(nn.ReLU(), nn.MaxPool1d(2)))
    assert plan(spec).missing == 0
    monkeypatch.setattr(cnn_1d, "ReLUMaxPool", lambda: nn.Sequential(nn.GELU(), nn.MaxPool1d(2)))
    assert plan(spec).missing == 1


@pytest.mark.parametrize(
    ("target", "edit"),
    [
        ("bearingdx.experiment.prepared.NOISES", {"white": lambda x, snr_db, rng: x}),
        ("bearingdx.experiment.trainer._rate", lambda *_: 0.5),
        ("bearingdx.data.splits._in_blocks", lambda *_: [np.arange(9)] * 3),
        ("bearingdx.data.sets.simulated.PARTS", {}),
    ],
)
def test_an_edited_pipeline_gets_a_new_run(monkeypatch, target, edit):
    run(TINY)
    monkeypatch.setattr(target, edit)
    assert plan(TINY).missing == 1


def test_a_replaced_file_gets_a_new_run_and_absent_data_does_not(tmp_path, monkeypatch):
    from scipy.io import savemat

    monkeypatch.setenv("BEARINGDX_DATA", str(tmp_path))
    spec = TINY.but(data="cwru", classes=("ball_007", "ball_014"))
    with pytest.raises(MissingData, match=r"118\.mat.*engineering\.case\.edu"):
        run(spec)
    (tmp_path / "cwru").mkdir()
    x = np.random.default_rng(0).normal(size=20_000)
    for number in (118, 185):
        savemat(tmp_path / f"cwru/{number}.mat", {f"X{number}_DE_time": x})
    first = run(spec)
    x[-1] += 0.001
    savemat(tmp_path / "cwru/185.mat", {"X185_DE_time": x})
    assert plan(spec).missing == 1
    (tmp_path / "cwru/185.mat").unlink()
    assert outcomes(run(spec)) == outcomes(first)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:200], lambda b: b"", lambda b: b.replace(b'"n_test":', b'"n_test":1')],
    ids=["cut off", "empty", "altered"],
)
def test_a_damaged_record_is_named_and_replaced(damage):
    first = run(TINY)
    path = store.store_dir() / f"{TINY.key}.json"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.warns(UserWarning, match=f"{TINY.key}.json is cut off or damaged"):
        assert outcomes(run(TINY)) == outcomes(first)
    assert outcome(store.read(path)) == outcomes(first)[0]


def test_a_full_disk_leaves_the_old_record_whole(monkeypatch):
    run(TINY)
    before = {path: path.read_bytes() for path in store.store_dir().iterdir()}

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        run(TINY, retrain=True)
    assert {path: path.read_bytes() for path in store.store_dir().iterdir()} == before


def test_a_killed_sweep_resumes_with_no_finished_run_lost(start_sweep, wait_for_records):
    specs = grid(TINY.but(epochs=60), seed=range(10))
    with start_sweep(specs, workers=2) as process:
        wait_for_records(2, process)
        os.killpg(process.pid, signal.SIGKILL)
    finished = {path: path.stat().st_mtime_ns for path in store.store_dir().glob("*.json")}
    assert plan(specs).missing == len(specs) - len(finished) > 0
    assert len(run(specs, train_missing=True, workers=1)) == len(specs)
    assert finished == {path: path.stat().st_mtime_ns for path in finished}


def test_two_sweeps_share_a_store(start_sweep):
    specs = grid(TINY, seed=range(12))
    with start_sweep(specs, workers=1) as a, start_sweep(specs[::-1], workers=1) as b:
        assert (a.wait(), b.wait()) == (0, 0)
    assert plan(specs).missing == 0
    assert len(list(store.store_dir().iterdir())) == len(specs)


def test_a_diverging_run_is_reported_and_left_out():
    with pytest.warns(RuntimeWarning, match=r"failed and is left out: Diverged"):
        runs = run([TINY.but(lr=1e30), TINY], train_missing=True, workers=1)
    assert list(runs["key"]) == [TINY.key]
    assert len(list(store.store_dir().iterdir())) == 1


def test_long_training_needs_consent_and_the_html_build_never_starts_it(monkeypatch):
    forbid_training(monkeypatch)
    long = TINY.but(epochs=10**7)
    with pytest.raises(UserError, match=r"1 of 1 runs need training: about \d+ h.*train_missing"):
        run(long)
    with pytest.raises(UserError, match="bearingdx run CHAPTER"):
        run(long, train_missing=True, stored_only=True)


def test_early_stopping_keeps_the_best_epoch():
    spec = TINY.but(epochs=200, patience=3, select="best")
    record = run(spec)["record"][0]
    curve = record["history"]["val_accuracy"]
    assert len(curve) < 200 and curve[-4] == max(curve)
    stopped_there = run(TINY.but(epochs=len(curve) - 3))["record"][0]
    assert record["tests"] == stopped_there["tests"]


def test_a_readers_own_module_and_estimator_run_and_are_told_apart():
    def narrow(n_classes, n_samples):
        return nn.Linear(n_samples, n_classes)

    def deep(n_classes, n_samples):
        return nn.Sequential(nn.Linear(n_samples, 2), nn.Linear(2, n_classes))

    deep.__name__ = "narrow"
    forests = [RandomForestClassifier(n) for n in (2, 3)]
    runs = run(grid(TINY, model=[narrow, deep, *forests]), train_missing=True, workers=1)
    assert list(runs["parameters"]) == [257 * 3, 257 * 2 + 9, 0, 0]
    assert runs["key"].nunique() == 4


@pytest.mark.parametrize("model", ["cnn_kan", RandomForestClassifier(3)])
def test_a_stored_model_gives_the_recorded_confusion_matrix(model):
    spec = TINY.but(model=model, keep_weights=True, snr_db=None, scaling="global")
    recorded = run(spec)["confusion"][0]
    test = prepare(spec).tests[0].windows
    said = load_model(spec).predict(test.take()).argmax(1)
    assert metrics.confusion_matrix(test.labels, said).tolist() == recorded


def test_damaged_weights_are_refused(tmp_path):
    (tmp_path / "m").write_bytes(load_model(TINY.but(keep_weights=True)).to_bytes()[:-9])
    with pytest.raises(UserError, match="not a whole model"):
        Trained.load(tmp_path / "m")


def test_a_pretrained_part_trains_once_and_must_share_the_split():
    denoiser = TINY.but(model="rcdae", snr_db=(-5, 5), epochs=1, max_samples=6000)
    specs = grid(TINY.but(max_samples=6000, pretrained=denoiser), finetune=[False, True])
    frozen, tuned = outcomes(run(specs, train_missing=True, workers=1))
    assert frozen["history"] != tuned["history"]
    assert len(list(store.store_dir().glob("rcdae-*.json"))) == 1
    with pytest.raises(UserError, match="may have seen test windows"):
        specs[0].but(fold=1, pretrained=denoiser)


def test_an_analysis_is_stored_until_its_probe_changes():
    calls = []

    def loudness(recordings, *, power):
        calls.append(1)
        return {r.label: np.abs(r.samples**power).mean() for r in recordings}

    def ask(probe, power=1):
        calls.clear()
        where = {"data": "simulated", "loads": [0], "classes": CLASSES}
        return analyse(loudness, probe=lambda: [probe], power=power, **where), len(calls)

    first, made = ask(1.0)
    assert made == 1 and list(first) == list(CLASSES)
    assert ask(1.0000001) == (first, 0)
    assert ask(1.1) == (first, 1)
    assert ask(1.1, power=2)[0] != first


def test_equal_specs_have_one_key_however_they_are_spelt():
    assert TINY.but(load=np.float64(0), test_loads=[1]) == TINY.but(test_loads=(1.0,))
    assert TINY.but(snr_db=math.inf) == TINY.but(snr_db=None) != TINY
    assert Spec.from_dict(json.loads(json.dumps(TINY.to_dict()))) == TINY


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: preset("cnn_can"), "Did you mean cnn_kan"),
        (lambda: grid(TINY, lod=[1]), "Did you mean load"),
        (lambda: grid(TINY, model="mlp"), "needs a list"),
        (lambda: TINY.but(split="tim"), "random, time, recording, condition, bearing"),
        (lambda: TINY.but(epochs=0), "positive whole number"),
        (lambda: run(TINY.but(load=7)), "Choose from: 0, 1, 2, 3"),
        (lambda: run(TINY.but(data="crwu")), "cwru"),
        (lambda: run(TINY.but(window=3000)), "too short to give a test window"),
        (lambda: run(TINY.but(options={"width": 3})), "width"),
        (lambda: run(TINY.but(model="rcdae_cnn_transformer")), "needs its denoiser"),
        (lambda: run(TINY, profile="fast"), "smoke, book, paper"),
    ],
)
def test_mistakes_are_explained(attempt, message):
    with pytest.raises(UserError, match=message):
        attempt()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_trains_repeatably_and_nearly_as_the_cpu(monkeypatch):
    specs = grid(TINY.but(model="cnn_kan", hop=128, epochs=4, schedule="cosine"), seed=range(4))
    together, alone = (run(specs, retrain=True, workers=n) for n in (4, 1))
    assert together["record"][0]["provenance"]["device"] == "cuda"
    assert outcomes(together) == outcomes(alone)
    monkeypatch.setenv("BEARINGDX_DEVICE", "cpu")
    on_cpu = outcomes(run(specs[0], retrain=True))[0]["history"]["loss"]
    np.testing.assert_allclose(outcomes(alone)[0]["history"]["loss"], on_cpu, rtol=0.03)


@pytest.mark.parametrize("profile", ["book", "smoke"])
def test_rows_are_picked_by_spec_and_give_their_own_model(profile):
    specs = grid(TINY.but(keep_weights=True), seed=[0, 1])
    rows = rows_of(run(specs, profile=profile, workers=1), specs[1:])
    assert list(rows["seed"]) == [1]
    found = [load_model(which, profile=profile) for which in (rows, specs[1], specs[0])]
    windows = np.random.default_rng(0).normal(size=(3, TINY.window))
    by_rows, by_spec, other = (model.predict(windows) for model in found)
    np.testing.assert_array_equal(by_rows, by_spec)
    assert not np.allclose(by_rows, other)


def test_a_layer_added_to_a_trained_model_is_scored_in_evaluation_mode():
    trained = load_model(TINY.but(keep_weights=True))
    windows = np.random.default_rng(0).normal(size=(3, TINY.window))
    before = trained.predict(windows)
    trained.model.body.append(nn.Dropout(0.5))
    np.testing.assert_array_equal(trained.predict(windows), before)
