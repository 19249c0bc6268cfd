"""What version 0.1.0 stored, and all that the book publishes, opens whole and is found."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from bearingdx.errors import UserError
from bearingdx.experiment import Spec, Trained, load_model, run, store
from bearingdx.models import model_names
from bearingdx.settings import book_root, store_dir

RELEASED = Path(__file__).with_name("released")
PUBLISHED = book_root() / "book" / "results"
MADE = runpy.run_path(RELEASED / "make.py")
SPECS = MADE["SPECS"]


@pytest.fixture
def old_store(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, store_dir())
    MADE["write_folder"](tmp_path / "pumps")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["network", "forest"])
def test_a_released_model_gives_the_same_votes(name, old_store):
    expected = json.loads((RELEASED / "votes.txt").read_text())[name]
    saved = Trained.load(RELEASED / f"{SPECS[name].key}.safetensors")
    assert (saved.spec, saved.fs) == (SPECS[name], 12_000)
    assert sorted(saved.classes) == sorted(MADE["CLASSES"])
    for model in (saved, load_model(SPECS[name])):
        chances = model.predict(MADE["windows"]())
        np.testing.assert_allclose(chances, expected, atol=1e-4)
        assert list(chances.argmax(1)) == list(np.argmax(expected, 1))


@pytest.mark.parametrize("name", ["network", "forest"])
def test_a_released_model_whose_second_half_is_zeroed_is_refused(name):
    content = (RELEASED / f"{SPECS[name].key}.safetensors").read_bytes()
    with pytest.raises(UserError, match="not a whole model"):
        Trained.from_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


@pytest.mark.filterwarnings("ignore:.*clipped")
@pytest.mark.parametrize("name", SPECS)
def test_a_released_record_is_found_whole(name, old_store):
    stored = json.loads((RELEASED / f"{SPECS[name].key}.json").read_text())
    assert run(SPECS[name], stored_only=True)["record"][0] == stored


def test_a_released_record_of_edited_code_is_not_served(old_store):
    record = store.read(RELEASED / f"{SPECS['forest'].key}.json")
    del record["checksum"]
    record["provenance"]["commit"] += "-dirty"
    store.save(record["key"], record)
    with pytest.raises(UserError, match="edited before that run"):
        run(SPECS["forest"], stored_only=True)


@pytest.mark.filterwarnings("ignore:.*clipped")
def test_a_speed_given_to_a_folder_makes_its_released_record_stale(old_store):
    Path("pumps/recordings.csv").write_text("file,speed_rpm\nworn/1.wav,1480\n")
    with pytest.raises(UserError, match="the table of recordings"):
        run(SPECS["folder"], stored_only=True)


def test_every_published_run_is_found_by_its_spec():
    records = [store.read(path) for path in PUBLISHED.glob("*.json")]
    # A model that a notebook defines is found when that notebook runs.
    names = model_names()
    runs = [r for r in records if "spec" in r and r["spec"]["model"] in names]
    assert len(runs) > 1000
    found = run([Spec.from_dict(record["spec"]) for record in runs], stored_only=True)
    assert {r["checksum"] for r in found["record"]} == {r["checksum"] for r in runs}


def test_every_published_model_opens_whole():
    paths = sorted(PUBLISHED.glob("*.safetensors"))
    assert len(paths) > 30
    for path in paths:
        record = store.read(path.with_suffix(".json"))
        trained = Trained.from_bytes(store.load_weights(record))
        assert trained.classes == record["classes"]
        stored = safetensors.torch.load_file(path)
        for name, tensor in trained.model.state_dict().items():
            assert torch.equal(tensor, stored[f"model.{name}"].to(tensor.dtype)), (path.name, name)
