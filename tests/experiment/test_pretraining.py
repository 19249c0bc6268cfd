"""What an autoencoder gets to see before the classifier behind it is tested."""

from dataclasses import replace

import numpy as np
import pytest

from bearingdx.data import State
from bearingdx.errors import UserError
from bearingdx.experiment import prepare, preset
from bearingdx.experiment.record import train
from bearingdx.models.baselines.cae import CAE

SMALL = {"window": 64, "hop": 32, "epochs": 2}
LENGTH = 64 * 30


def recordings(make):
    return [State(name, name).recording(make(i), 12_000, name) for i, name in enumerate("ab")]


@pytest.mark.parametrize("split", ["random", "time"])
def test_no_test_window_reaches_pretraining(split, monkeypatch):
    spec = preset("rcdae_cnn_transformer", split=split, scaling="none", **SMALL)
    inner = spec.pretrained.but(epochs=2)
    ramps = recordings(lambda i: i * LENGTH + np.arange(LENGTH))  # a sample's value is its place
    seen, loss = [], CAE.loss

    def watched(self, x, target):
        seen.append(target.numpy().copy())
        return loss(self, x, target)

    monkeypatch.setattr(CAE, "loss", watched)
    train(inner, ramps, 12_000)
    task, seen = prepare(spec.but(pretrained=inner), ramps), np.concatenate(seen)
    tested = task.tests[0].windows.take()
    assert {*seen[:, 0]} == {*task.train.starts, *task.validation.starts}
    assert len(tested) >= 10
    assert not np.isin(tested[:, 0], seen[:, 0]).any()
    assert np.isin(tested, seen).any() == (split == "random")  # overlap still shares samples


def test_the_autoencoder_does_not_depend_on_test_samples():
    spec = preset("rcdae", split="time", **SMALL)
    real = recordings(lambda i: np.random.default_rng(i).standard_normal(LENGTH))
    weights = [
        train(spec, [replace(r, samples=r.samples * gain) for r in real], 12_000)[1]
        for first_changed in (LENGTH, 9 * LENGTH // 10, 0)
        for gain in [np.where(np.arange(LENGTH) < first_changed, 1, -3).astype(np.float32)]
    ]
    assert weights[0] == weights[1] != weights[2]


def test_an_autoencoder_from_another_split_is_refused():
    spec = preset("rcdae_cnn_transformer")
    assert spec.but(fold=3).pretrained.fold == 3
    with pytest.raises(UserError, match="may have seen test windows"):
        spec.but(pretrained=spec.pretrained.but(fold=1))
