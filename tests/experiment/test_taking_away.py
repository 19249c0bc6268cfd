import json

import numpy as np
import onnxruntime
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from typer.testing import CliRunner

from bearingdx.cli import app
from bearingdx.data import simulate
from bearingdx.errors import UserError
from bearingdx.experiment import Classifier, load_model, prepare, preset, run, to_onnx
from bearingdx.experiment.portable import Whole
from bearingdx.experiment.trained import Trained, build
from bearingdx.models import index

SMALL = ["--data", "simulated", "--load", "0", "--epochs", "1", "--window", "8192"]


@pytest.fixture(autouse=True)
def one_worker(monkeypatch):
    monkeypatch.setenv("BEARINGDX_WORKERS", "1")


@pytest.mark.parametrize(
    "name", ["cnn_kan", "ghostnet", "rcdae_cnn_transformer", "tfpnet", "sparrow"]
)
def test_onnx_runtime_gives_torchs_probabilities_of_raw_windows(name):
    spec = preset(name, load=0, classes=["healthy", "ball_007"], keep_weights=True)
    trained = load_model(run(spec, profile="smoke"))
    windows = 3 * prepare(spec, profile="smoke").train.take()[::3] + 0.1
    content = to_onnx(trained)
    session = onnxruntime.InferenceSession(content)
    about = session.get_modelmeta().custom_metadata_map
    assert json.loads(about["classes"]) == ["healthy", "ball_007"]
    assert json.loads(about["fs"]) == 12_000
    assert b"site-packages" not in content
    for some in (windows, windows[:1]):
        given = {"features": trained.inputs(some).numpy()} if spec.features else {"windows": some}
        np.testing.assert_allclose(session.run(None, given)[0], trained.predict(some), atol=1e-3)


def test_features_of_denoised_windows_are_not_denoised_again():
    spec = preset("mlp", window=256, features=lambda windows, fs: np.abs(windows))
    denoiser = build(preset("cae", window=256), 2).eval()
    trained = Trained(spec, build(spec, 2).eval(), ["a", "b"], 12_000, denoiser=denoiser)
    windows = windows_of("outer", 3, 256)
    whole = Whole(trained)(trained.inputs(windows)).detach()
    np.testing.assert_allclose(whole, trained.predict(windows), atol=1e-6)


def test_train_takes_a_users_file_and_replaces_only_its_own_onnx(tmp_path):
    (tmp_path / "net.py").write_text(
        "from torch import nn\n"
        "def Net(n_classes):\n"
        "    return nn.Sequential(nn.Conv1d(1, n_classes, 64, 64), nn.AdaptiveMaxPool1d(1), "
        "nn.Flatten())"
    )
    out = tmp_path / "net.onnx"
    command = ["train", "--model", f"{tmp_path / 'net.py'}:Net", *SMALL, "--onnx", str(out)]
    for _ in range(2):
        assert CliRunner().invoke(app, command).stdout.startswith("Net on Simulated")
    (chances,) = onnxruntime.InferenceSession(out).run(None, {"windows": np.ones((2, 8192), "f")})
    assert chances.shape == (2, 10)
    out.write_text("mine")
    assert "did not write it" in str(CliRunner().invoke(app, command).exception)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "forest", "--onnx", "x.onnx"], "not a torch network"),
        (["--model", "rcdae", "--onnx", "x.onnx"], "is a denoiser"),
        (["--model", "net.py"], "net.py:NAME"),
        (["--model", "nowhere.py:Net"], "not a Python file"),
        (["--model", "net.py:Nett"], "Did you mean Net"),
        (["--model", "net.py:WIDTH"], "of the type int"),
        (["--model", "broken.py:Net"], "broken.py fails as it is run: NameError"),
        (["--model", "net.py:Net", "--save", "x.safetensors"], "Use --onnx"),
    ],
)
def test_refusals_come_before_training(tmp_path, monkeypatch, private_cache, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.py").write_text("WIDTH = 3\ndef Net(n_classes): ...")
    (tmp_path / "broken.py").write_text("class Net(nn.Module): ...")
    error = CliRunner().invoke(app, ["train", *arguments]).exception
    assert isinstance(error, UserError)
    assert message in str(error)
    assert not list(private_cache.glob("results/*"))


def windows_of(faults, n, length):
    return simulate(faults, n * length / 12_000, rng=len(faults)).reshape(n, length)


def test_a_classifier_learns_under_cross_validation():
    x = np.concatenate([windows_of("outer", 24, 1024), windows_of((), 24, 1024)])
    y = np.repeat(["worn", "sound"], 24)
    model = Classifier("sparrow", steps=40, batch_size=16)
    assert cross_val_score(model, x, y, cv=2).min() > 0.9
    with pytest.raises(NotFittedError):
        model.predict(x)
    once, twice = (clone(model).fit(x, y).predict_proba(x) for _ in range(2))
    np.testing.assert_array_equal(once, twice)
    assert (once.argmax(1) == (y == "worn")).all()


@pytest.mark.parametrize("name", [e.name for e in index.packaged().values() if e.task != "denoise"])
def test_every_model_is_a_classifier(name):
    length = 4096 if str(preset(name).features).endswith("kurtogram") else 1024
    x = windows_of("inner", 8, length)
    options = {"csst_net": {"size": 32}, "forest": {"trees": 3}}.get(name)
    model = clone(Classifier(name, steps=1, batch_size=4, options=options))
    assert np.isfinite(cross_val_score(model, x, [3, 7] * 4, cv=2, error_score="raise")).all()
