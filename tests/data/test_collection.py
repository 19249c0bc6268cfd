"""A local set, built by the bearing-datasets package itself."""

import bearing_datasets
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from bearingdx.cli import app
from bearingdx.data import Machine, open_dataset, simulate
from bearingdx.errors import MissingData, UserError
from bearingdx.experiment import Spec, run

BUILDER = """
import numpy as np

CHANNELS = {
    "amps": {"fs": 12000, "sensor_location": "motor_supply", "quantity": "current"},
    "far": {"fs": 12000, "sensor_location": "base", "quantity": "acceleration"},
    "near": {"fs": 12000, "sensor_location": "test_bearing", "quantity": "acceleration"},
}

def recordings(raw_dir):
    for path in sorted(raw_dir.rglob("*.npy")):
        fault, bearing = path.stem.split("_")
        x = np.load(path)
        yield {
            "recording_id": path.stem,
            "native_label": fault.upper(),
            "fault_type": fault,
            "fault_location": "none" if fault == "normal" else "test_bearing",
            "bearing_id": path.stem,
            "speed_rpm": 1750.125,
            "signals": {"amps": x[::-1].copy(), "far": x / 2, "near": x},
        }
"""
DESCRIPTION = """
name: bench
title: A bench
citation: Its makers
license: CC0
sources:
  - {{type: local, path: "{raw}", include: ["*.npy"]}}
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    raw, recipe, root = map(tmp_path_factory.mktemp, ["raw", "bench", "root"])
    for k, fault in enumerate(["normal", "outer"] * 3):
        faults = "outer" if fault == "outer" else ()
        np.save(raw / f"{fault}_{k}.npy", simulate(faults, 1, Machine(), rng=k))
    (recipe / "builder.py").write_text(BUILDER)
    (recipe / "dataset.yaml").write_text(DESCRIPTION.format(raw=raw))
    bearing_datasets.build(recipe, root, as_name="bench")
    return root


@pytest.fixture(autouse=True)
def in_root(root, monkeypatch):
    monkeypatch.setenv("BEARING_DATASETS_ROOT", str(root))
    monkeypatch.setenv("BEARINGDX_WORKERS", "1")


def test_its_table_becomes_ours():
    table = open_dataset("bench").table()
    assert set(table["channel"]) == {"near"}
    assert table["fault_type"].tolist() == ["healthy"] * 3 + ["outer_race"] * 3
    assert (table["bearing_id"].nunique(), set(table["speed_rpm"])) == (6, {1750.125})
    near, far = (open_dataset("bd:bench", channel=c).recordings()[0] for c in (None, "far"))
    np.testing.assert_array_equal(near.samples, 2 * far.samples)


def test_it_works_by_name_in_a_spec_in_train_and_in_benchmark(tmp_path):
    spec = Spec("forest", data="bench", features="classical", split="bearing", labels="fault")
    assert run(spec)["accuracy"].item() == 100
    trained = CliRunner().invoke(app, ["train", "--model", "forest", "--data", "bench"])
    assert "bench (bearing-datasets), recording split" in trained.stdout
    command = ["benchmark", "forest", "--data", "bench", "--task", "few_shot", "--task"]
    result = CliRunner().invoke(app, [*command, "new_bearing", "--out", str(tmp_path)])
    assert result.exit_code == 0, result.exception
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert scores[["model", "version"]].to_numpy().tolist() == [["forest", 0]] * 2


def test_a_set_that_is_not_built_says_how_to_build_it():
    assert len(bearing_datasets.list_datasets()) >= 69
    for name in ("paderborn", "bd:cwru"):
        with pytest.raises(MissingData, match="bearing-datasets build"):
            open_dataset(name)
    assert open_dataset("cwru").title == "CWRU"
    with pytest.raises(UserError, match="Unknown channel 'x'"):
        open_dataset("bench", channel="x")
