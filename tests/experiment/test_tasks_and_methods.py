"""A run as a task and a method, the user's own steps in it, and what a sweep says as it goes."""

from dataclasses import replace

import numpy as np
import pytest
from torch import nn

from bearingdx.data import datasets
from bearingdx.errors import UserError
from bearingdx.experiment import (
    Method,
    Spec,
    Task,
    grid,
    load_model,
    predictions,
    prepare,
    preset,
    progress,
    rows_of,
    run,
    store,
    sweep,
)
from bearingdx.models import Network, index
from bearingdx.signal import BEARINGS

TASK = Task(load=0, classes=("healthy", "outer_race_007"), window=256, max_samples=20_000)
TINY = Spec.of(TASK, Method("mlp", epochs=2))


def test_a_spec_is_its_task_and_its_method_and_what_to_store_is_neither():
    spec = preset("rcdae_cnn_transformer", data="cwru", snr_db=-4)
    assert Spec.of(spec.task, spec.method) == spec
    stored = spec.but(keep_weights=True, embed=True, seed=3)
    assert (stored.task, stored.method) == (spec.task, spec.method)
    assert spec.but(lr=1).task == spec.task != spec.but(fold=1).task
    moved = Spec.of(TASK, spec.method)
    assert (moved.task, moved.pretrained.window, moved.lr) == (TASK, 256, spec.lr)


def test_a_method_gets_each_windows_speed_and_orders():
    def kinematics(windows, fs, rpm, orders):
        return np.column_stack([rpm, orders])

    def linear(n_classes, n_samples):
        return nn.Linear(5, n_classes)

    spec = TINY.but(model=linear, features=kinematics, load=[0, 3], keep_weights=True)
    data, trained = prepare(spec), load_model(spec)
    data.finish = trained.finish
    shown = data.test_arrays(data.tests[0])[0]
    per_recording = len(shown) // 4
    assert shown[:, 0].tolist() == np.repeat([1797, 1730, 1797, 1730], per_recording).tolist()
    np.testing.assert_allclose(shown[0, 1:], BEARINGS["6205"].orders, rtol=1e-6)
    windows = data.train.take(slice(2))
    assert trained.predict(windows, 1797, BEARINGS["6205"].orders).shape == (2, 2)
    with pytest.raises(UserError, match="kinematics asks for rpm"):
        trained.predict(windows)


def test_noise_and_augmentation_may_be_the_users_functions():
    def hum(windows, snr_db, rng):
        return windows + snr_db

    def flip(windows, rng):
        return -windows

    spec = TINY.but(noise=hum, snr_db=7, augment=[flip], scaling="none")
    data = prepare(spec)
    made = data.arrays(data.train, spec.snr_db, data.rng(), augment=spec.augment)[0]
    np.testing.assert_array_equal(made, 7 - data.train.take())
    runs = run([spec, spec.but(augment=[])], train_missing=True, workers=1)
    assert runs["record"][0]["spec"]["augment"] == ["flip()"]
    assert runs["record"][0]["history"] != runs["record"][1]["history"]
    assert len(predictions(runs["record"][0], runs["test"][0])) == runs["n_test"][0]


def test_two_data_sets_with_one_name_are_told_apart():
    whole = datasets()["simulated"]
    parts = [replace(whole, states=tuple(whole.select([0])[:n])) for n in (2, 3)]
    runs = run(grid(TINY.but(classes=()), data=parts), train_missing=True, workers=1)
    assert list(map(len, runs["class_names"])) == [2, 3]
    assert TINY.but(data=whole) == TINY


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        (lambda n: [nn.Linear(256, n + 3)], r"returns the shape \(3, 5\).*must return \(3, 2\)"),
        (lambda n: [nn.Linear(256, n), nn.Unflatten(1, (1, n))], r"shape \(3, 1, 2\)"),
        (lambda n: [nn.Linear(100, n)], r"fails on a batch of shape \(3, 256\)"),
    ],
)
def test_a_wrong_shape_stops_a_sweep_at_once_with_one_error(layers, message, monkeypatch):
    run(TINY)
    tried, work = [], sweep.Job.__call__
    monkeypatch.setattr(sweep.Job, "__call__", lambda *job: tried.append(1) or work(*job))
    wrong = TINY.but(model=lambda n_classes, n_samples: nn.Sequential(*layers(n_classes)))
    with pytest.raises(UserError, match=message):
        run([TINY, *grid(wrong, seed=range(60))], train_missing=True, workers=1)
    assert len(tried) == 3


def test_runs_that_fail_in_one_way_share_a_warning_and_the_rest_go_on():
    specs = grid(TINY, window=[3000, 256], seed=range(4))
    with pytest.warns(RuntimeWarning, match="too short.*So did 3 more") as warned:
        assert len(run(specs, train_missing=True, workers=1)) == 4
    assert len(warned) == 1


def test_a_single_run_shows_its_progress_and_the_time_left(capsys, monkeypatch):
    monkeypatch.setattr(progress, "EVERY_S", 0.001)
    run(TINY.but(epochs=200), train_missing=True)
    states = [line for line in capsys.readouterr().err.split("\r") if "left" in line]
    assert len({line.split("%")[0] for line in states}) > 2
    assert "100%" in states[-1]


def test_a_model_named_in_a_notebook_trains_on_other_workers():
    class Named(Network, name="named"):
        def __init__(self, n_classes, n_samples):
            super().__init__()
            self.head = nn.Linear(n_samples, n_classes)

        def embed(self, x):
            return x

    try:
        assert len(run(grid(TINY, model=["named"], seed=[0, 1]), retrain=True, workers=2)) == 2
    finally:
        del index.REGISTRY["named"]


def test_smoke_shrinks_a_run_but_its_rows_show_what_was_asked_for():
    specs = grid(TINY.but(data="cwru", window=16_384, epochs=500), batch_size=[64, 128])
    runs = run(specs, profile="smoke")
    assert list(runs["batch_size"]) == [64, 128]
    assert list(rows_of(runs, specs[1:])["batch_size"]) == [128]
    (path,) = store.store_dir().iterdir()
    record = store.read(path)
    assert (record["steps"], record["spec"]["window"], record["simulated"]) == (2, 2048, True)
