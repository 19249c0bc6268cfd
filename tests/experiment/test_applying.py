import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import wavfile
from typer.testing import CliRunner

from bearingdx.cli import app
from bearingdx.data import Machine, simulate
from bearingdx.errors import UserError
from bearingdx.experiment import (
    OnnxModel,
    Trained,
    open_model,
    predict_file,
    preset,
    run,
    save_model,
)


def record(path, faults, take, seconds=2, gain=1, **changes):
    path.parent.mkdir(parents=True, exist_ok=True)
    wavfile.write(path, 12_000, gain * simulate(faults, seconds, Machine(**changes), rng=take))
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pumps")
    for k, (name, faults) in enumerate({"healthy": (), "outer_race": "outer"}.items()):
        for take in range(4):
            record(folder / name / f"{take}.wav", faults, 10 * k + take)
    path = tmp_path_factory.mktemp("model") / "pumps.safetensors"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BEARINGDX_CACHE", str(path.parent))
        save_model(run(preset("forest", data=folder, keep_weights=True), workers=1), path)
    return path


@pytest.mark.parametrize("seconds", [0.1, 2, 20])
@pytest.mark.parametrize(("faults", "name"), [((), "healthy"), ("outer", "outer_race")])
def test_a_known_class_is_named_at_any_length_and_level(model, tmp_path, faults, name, seconds):
    found = predict_file(model, record(tmp_path / "new.wav", faults, 99, seconds, gain=1000))
    assert (found["class"], found["reason"], found["notes"]) == (name, None, [])


@pytest.mark.parametrize("changes", [{"resonances_hz": (1500,)}, {"gear_level": 1}])
def test_another_machine_gets_no_class_and_a_reason(model, tmp_path, changes):
    file = record(tmp_path / "new.wav", "outer", 99, **changes)
    (found,) = json.loads(
        CliRunner().invoke(app, ["predict", str(model), str(file), "--json"]).stdout
    )
    assert found["class"] is None
    assert "unlike the training recordings" in found["reason"]
    assert found["distance_db"] > found["distance_allowed_db"]
    assert sum(found["votes"].values()) == 23
    assert "no class" in CliRunner().invoke(app, ["predict", str(model), str(file)]).stdout


def test_a_model_without_a_description_says_so(model, tmp_path):
    older = replace(Trained.load(model), familiar=None)
    found = predict_file(older, record(tmp_path / "new.wav", "outer", 99, gear_level=1))
    assert found["class"]
    assert "Save it again" in found["notes"][0]


def test_a_cwru_class_that_was_left_out_gets_no_name(real_data, tmp_path):
    known = ["healthy", "inner_race_007", "outer_race_007"]
    spec = preset("forest", data="cwru", load=(0, 1), classes=known, hop=1024, keep_weights=True)
    save_model(run(spec, workers=1), tmp_path / "m.safetensors")
    names = [
        predict_file(
            tmp_path / "m.safetensors", real_data / f"cwru/{n}.mat", fs=12_000, channel="DE"
        )
        for n in (107, 132, 120)
    ]
    assert [found["class"] for found in names] == [*known[1:], None]


@pytest.fixture(scope="module", params=["cnn_kan", "ghostnet"])
def network(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("network") / "network.safetensors"
    spec = preset(request.param, load=0, classes=["healthy", "ball_007"], keep_weights=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BEARINGDX_CACHE", str(path.parent))
        save_model(run(spec, profile="smoke", workers=1), path)
    return path


def test_a_saved_network_answers_without_torch_as_it_does_with_it(network, tmp_path):
    file = record(tmp_path / "new.wav", "outer", 99, seconds=30)
    trained, opened = Trained.load(network), open_model(network)
    assert isinstance(opened, OnnxModel)
    windows = 3 * simulate("inner", 30, rng=0)[: 10 * trained.spec.window].reshape(10, -1)
    np.testing.assert_allclose(opened.predict(windows), trained.predict(windows), atol=1e-4)
    without_torch = (
        "import sys; sys.modules['torch'] = None; from bearingdx.cli import main; main()"
    )
    command = [sys.executable, "-c", without_torch, "predict", network, file, "--json"]
    (found,) = json.loads(subprocess.check_output(command))
    assert found == {"file": str(file)} | predict_file(trained, file)

    content = bytearray(network.read_bytes())
    content[content.index(b"probabilities")] ^= 1
    (tmp_path / "damaged").write_bytes(content)
    with pytest.raises(UserError, match="checksum"):
        open_model(tmp_path / "damaged")
