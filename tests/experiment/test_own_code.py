"""The user's model, steps and analyses count with all that they reach."""

import importlib
import linecache
import sys
import threading

import numpy as np
import pytest
from torch import nn

from bearingdx.errors import UserError
from bearingdx.experiment import Spec, analyse, grid, load_model, plan, rows_of, run
from bearingdx.experiment.freshness.reach import Reach
from bearingdx.models import index
from bearingdx.models.baselines import mlp

TINY = Spec("mlp", load=0, classes=["healthy", "ball_007"], window=64, max_samples=4000, epochs=1)
NOTEBOOK = '''
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator
from torch import nn

from bearingdx import signal
from bearingdx.models import Network

GAIN = 1.5
TAPER = np.hanning(640)
BANDS = pd.DataFrame({"low": [1, 2]})
SHAPES = {"flat": lambda x: x, "sharp": lambda x: x**3}


@dataclass
class Sizes:
    hidden: int = 4


class Base(Network):
    def embed(self, x):
        return self.body(x) * 2


class Mine(Base, name="mine"):
    """A model."""

    drop = 0.1

    def __init__(self, n_classes, n_samples, bias=True):
        super().__init__()
        self.body = nn.Linear(n_samples, Sizes().hidden, bias)
        self.head = nn.Sequential(nn.Dropout(self.drop), nn.Linear(4, n_classes))

    @torch.no_grad()
    def measure(self, x):
        return {"top": x.amax(1)}


class Rule(BaseEstimator):
    def fit(self, x, y):
        return self

    def predict(self, x):
        return (x[:, 0] > 0).astype(int)


@cache
def weights(step):
    return TAPER[::step]


def shaped(x, fs, shape):
    noisy = signal.add_noise(x, 30, rng=0)  # A little dither.
    return GAIN * SHAPES[shape](noisy) * weights(10) + BANDS.low.sum()


features = partial(shaped, shape="flat")
'''


@pytest.fixture(autouse=True)
def forget_models():
    yield
    index.REGISTRY.pop("mine", None)


def cell(text):
    """Run some code as a kernel does, which keeps each cell's source."""
    name = f"<cell {hash(text)}>"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    names = {"__name__": "__main__"}
    exec(compile(text, name, "exec"), names)
    return names


def keys(text):
    names = cell(text)
    specs = [TINY.but(model=model) for model in ("mine", names["Rule"]())]
    return [spec.key for spec in [*specs, TINY.but(features=names["features"])]]


@pytest.mark.parametrize(
    ("old", "new", "which"),
    [
        ("* 2", "* 3", 0),  # a base class
        ("drop = 0.1", "drop = 0.2", 0),
        ("bias=True", "bias=False", 0),
        ("hidden: int = 4", "hidden: int = 5", 0),
        ("amax", "amin", 0),  # under a library's decorator
        ("> 0).astype", "< 0).astype", 1),
        ("GAIN = 1.5", "GAIN = 1.6", 2),
        ("np.hanning", "np.hamming", 2),
        ("[1, 2]", "[1, 3]", 2),
        ("x**3", "x**5", 2),
        ("[::step]", "[1::step]", 2),
        ('shape="flat"', 'shape="sharp"', 2),
    ],
)
def test_an_edit_to_anything_that_it_reaches_gives_a_new_key(old, new, which):
    assert old in NOTEBOOK
    before, after = keys(NOTEBOOK), keys(NOTEBOOK.replace(old, new))
    assert [i for i in range(3) if before[i] != after[i]] == [which]


def test_comments_docstrings_and_layout_leave_the_keys_alone():
    tidied = NOTEBOOK.replace("A model.", "Mine.").replace("  # A little dither.", "")
    tidied = tidied.replace(', "sharp"', ',\n    "sharp"').replace("x**3", "(x ** 3)")
    assert keys(f"\n\nUNUSED = 1\n{tidied}") == keys(NOTEBOOK)


def test_the_last_bit_of_a_computed_array_does_not_count():
    wave = np.sin(np.pi * np.arange(5000) / 50)
    assert Reach(wave).digest == Reach(np.nextafter(wave, 9)).digest != Reach(wave * 1.001).digest


def test_a_changed_global_trains_the_same_spec_again_and_is_named(capsys):
    names = cell(NOTEBOOK)
    spec = TINY.but(model="mine", features=names["features"])
    first = run(spec, train_missing=True)
    assert run(spec, stored_only=True)["key"][0] == first["key"][0]
    assert "signal.noise" in str(first["record"][0]["fingerprint"]["code"])
    names["GAIN"] = 9
    again = run(spec, train_missing=True)
    assert "changed since a run was stored: GAIN)" in capsys.readouterr().err
    assert again["record"][0]["history"] != first["record"][0]["history"]
    assert len(rows_of(again, [spec])) == 1


def test_three_closures_get_three_keys():
    def with_activation(activation):
        return lambda n, size: nn.Sequential(nn.Linear(size, 4), activation(), nn.Linear(4, n))

    specs = grid(TINY, model=map(with_activation, [nn.ReLU, nn.GELU, nn.Tanh]))
    runs = run(specs, retrain=True, workers=1)
    assert len({*runs["key"]}) == len({str(r["history"]) for r in runs["record"]}) == 3


def without_source():
    names = {"nn": nn}
    exec("def model(n, size): return nn.Linear(size, n)", names)
    return names["model"]


def with_a_lock():
    lock = threading.Lock()
    return lambda n, size: lock and nn.Linear(size, n)


@pytest.mark.parametrize("make", [without_source, with_a_lock])
def test_a_model_that_cannot_be_read_trains_but_is_never_served(make):
    spec = TINY.but(model=make(), keep_weights=True)
    with pytest.warns(UserWarning, match="trained anew each time"):
        assert load_model(run(spec, train_missing=True)).classes == list(TINY.classes)
        assert plan(spec).missing == 1


def test_the_users_module_counts_and_an_edit_after_loading_asks_for_a_restart(
    tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    text = "from torch import nn\nBIAS = True\ndef make(n, size): return nn.Linear(size, n, BIAS)\n"
    (tmp_path / "my_layers.py").write_text(text)
    module = importlib.import_module("my_layers")
    monkeypatch.setitem(sys.modules, "my_layers", sys.modules.pop("my_layers"))
    spec = TINY.but(model=lambda n, size: module.make(n, size))
    run(spec, train_missing=True)
    (tmp_path / "my_layers.py").write_text(text.replace("n, BIAS", "n, not BIAS"))
    with pytest.raises(UserError, match=r"my_layers\.py has changed.*Restart the kernel"):
        run(spec)
    importlib.reload(module)
    assert plan(spec).changes == ("my_layers.make",)


def test_a_function_put_into_the_package_in_memory_trains_again(monkeypatch):
    run(TINY, train_missing=True)
    cell(NOTEBOOK)  # a model that is only given a name changes no other
    assert plan(TINY).missing == 0
    monkeypatch.setattr(mlp.MLP, "embed", lambda self, x: 2 * self.body(x))
    assert plan(TINY).changes == ("models.baselines.mlp.MLP",)


def test_an_analysis_is_stored_until_its_code_or_its_data_changes(capsys):
    text = "from bearingdx import signal\nPOWER = 2\ndef level(recordings, snr_db):\n"
    text += (
        "    print('computed')\n    x = signal.add_noise(recordings[0].samples, snr_db, rng=0)\n"
    )
    text += "    return (x**POWER).mean()\n"

    def ask(text, **changes):
        arguments = {"data": "simulated", "loads": [0], "classes": ["healthy"], "snr_db": 0}
        found = analyse(cell(text)["level"], **arguments | changes)
        return found, capsys.readouterr().out == "computed\n"

    first, is_computed = ask(text)
    assert is_computed
    assert ask(text.replace("\n", "  # So.\n")) == (first, False)
    for found, _ in ask(text.replace("= 2", "= 4")), ask(text, snr_db=9), ask(text, loads=[1]):
        assert found != first
    with pytest.MonkeyPatch.context() as patch, pytest.raises(UserError, match=r"signal\.noise"):
        patch.setattr("bearingdx.signal.noise.UserError", cell("class E(Exception): ...")["E"])
        ask(text, stored_only=True)
