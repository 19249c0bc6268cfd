"""An edit to the package makes its records stale, unless it is shown to change nothing."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

import bearingdx
from bearingdx.experiment import Spec, run
from maintenance import equivalents

# The first is stored by this version. The others are published, and their data is not read.
LOOK_UP = """
import sys
from bearingdx.errors import UserError
from bearingdx.experiment import Spec, run

def look_up():
    own = Spec("mlp", load=0, classes=["healthy", "ball_007"], window=256, epochs=1, snr_db=0)
    for spec in [own, *map(Spec.from_dict, PUBLISHED)]:
        try:
            run(spec, stored_only=True)
            print("fresh")
        except UserError as error:
            print(error)
"""
OWN, TFPNET, SPARROW, GHOSTNET = EVERY = range(4)


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """A checkout of the package, with some records."""
    folder = tmp_path_factory.mktemp("checkout")
    root = bearingdx.FOLDER.parent
    for name in ("bearingdx", "maintenance"):
        shutil.copytree(root / name, folder / name)
    (folder / "book/results").mkdir(parents=True)
    published = []
    for model in ("tfpnet", "sparrow", "ghostnet"):
        for path in sorted(root.glob(f"book/results/{model}-*.json")):
            spec = json.loads(path.read_bytes())["spec"]
            if spec["data"] in ("jnu_faults", "uestc") and not spec["keep_weights"]:
                shutil.copy(path, folder / "book/results")
                published.append(spec)
                break
    (folder / "look_up.py").write_text(f"{LOOK_UP}\nPUBLISHED = {published}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BEARINGDX_STORE", str(folder / "book/results"))
        own = Spec("mlp", load=0, classes=["healthy", "ball_007"], window=256, epochs=1, snr_db=0)
        run(own, train_missing=True)
    return folder


def python(folder, *words):
    environment = os.environ | {"PYTHONPATH": str(folder), "BEARINGDX_DATA": str(folder)}
    environment["PYTHONDONTWRITEBYTECODE"] = "1"
    command = [sys.executable, *words]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def answers(folder, then=""):
    done = python(folder, "-c", f"from look_up import *; look_up(); {then}")
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@contextmanager
def edited(folder, file, old, new):
    path = folder / "bearingdx" / file
    before = path.read_text()
    assert old in before
    path.write_text(before.replace(old, new))
    try:
        yield
    finally:
        path.write_text(before)


EDITS = {
    "no eval": ("experiment/trained.py", "model.eval()", "pass", EVERY),
    "no test noise": ("experiment/prepared.py", "windows, test.snr_db,", "windows, None,", EVERY),
    "no shuffling": ("experiment/trainer.py", "self.order_rng.permutation(", "np.arange(", EVERY),
    "late in training": ("experiment/trainer.py", ">= spec.patience", "> spec.patience", EVERY),
    "no weight decay": ("experiment/step.py", "weight_decay=weight_decay", "weight_decay=0", EVERY),
    "betas": ("experiment/step.py", "fused=True", "fused=True, betas=(0.8, 0.99)", EVERY),
    "transposed": ("experiment/record.py", ".view(n, n)", ".view(n, n).T", EVERY),
    "folds": ("data/splits.py", "3 * fold", "7 * fold", EVERY),
    "momentum": (
        "models/sparrow.py",
        "BatchNorm1d(WIDTH",
        "BatchNorm1d(WIDTH, 1e-5, 0.5",
        [SPARROW],
    ),
    "dropout moved": (
        "models/sparrow.py",
        "nn.BatchNorm1d(n_in, affine=False), nn.Dropout(0.1)",
        "nn.Dropout(0.1), nn.BatchNorm1d(n_in, affine=False)",
        [SPARROW],
    ),
    "no physics": ("models/papers/tfpnet.py", "+ self.physics(", "+ 0 * self.physics(", [TFPNET]),
    "features": ("data/features.py", "COLUMNS = 128", "COLUMNS = 64", [GHOSTNET]),
    "simulator": ("data/simulator.py", "*= 0.7", "*= 0.7001", [OWN]),
}


@pytest.mark.parametrize(("file", "old", "new", "stale"), EDITS.values(), ids=EDITS)
def test_an_edit_is_named_and_makes_stale_just_the_records_that_rest_on_it(
    copy, file, old, new, stale
):
    with edited(copy, file, old, new):
        found = answers(copy)
    module = file.removesuffix(".py").replace("/", ".")
    assert [i for i in EVERY if found[i] != "fresh"] == list(stale)
    assert all(f"was stored: {module})" in found[i] for i in stale)


def test_a_changed_default_is_named(copy):
    with edited(copy, "experiment/method.py", "lr: float = 1e-3", "lr: float = 2e-3"):
        assert "the spec's lr" in answers(copy)[OWN]


def test_a_corrected_speed_is_named_in_new_records_and_old(copy):
    with (
        edited(copy, "data/sets/cwru.csv", ",1797,", ",1797.001,"),
        edited(copy, "data/sets/jnu.csv", ",800,800,", ",790,800,"),
        edited(copy, "data/sets/uestc.csv", ",1400,1400,", ",1390,1400,"),
    ):
        found = answers(copy)
    assert all("the table of recordings" in found[i] for i in (OWN, TFPNET))


def test_comments_docstrings_layout_and_presentation_do_not_count_and_torch_is_not_loaded(copy):
    with (
        edited(copy, "experiment/trainer.py", '"""The one', '# So.\n\n"""Our one'),
        edited(copy, "models/baselines/mlp.py", "\n", "  # A note.\r\n\r\n"),
        edited(copy, "experiment/step.py", "share: float", "share: 'int | float'"),
        edited(copy, "experiment/store.py", "It is ignored", "It is passed over"),
    ):
        assert answers(copy, "print('torch' in sys.modules)") == ["fresh"] * 4 + ["False"]


def test_a_loaded_module_that_differs_from_its_file_asks_for_a_restart(copy):
    edit = "import pathlib; p = pathlib.Path('bearingdx/data/augment.py'); "
    edit += "p.write_text(p.read_text().replace('0.8, 1.2', '0.5, 1.5')); look_up()"
    with edited(copy, "data/augment.py", "", ""):
        found = answers(copy, edit)
    assert found[:4] == ["fresh"] * 4
    assert all("augment.py has changed" in one and "Restart the kernel" in one for one in found[4:])


def test_the_list_of_equivalents_is_not_behind():
    assert not equivalents.unlisted(), "run `python -m maintenance.equivalents`"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_maintainers_command_lists_a_refactoring_and_refuses_a_change(copy, tmp_path):
    shutil.copytree(copy, folder := tmp_path / "checkout")
    who = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    for words in (["init"], ["add", "bearingdx"], [*who, "commit", "-m", "Before"]):
        subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)
    with (
        edited(folder, "models/sparrow.py", "n_in", "n_inputs"),
        edited(folder, "models/papers/tfpnet.py", '"slow_": 0.03', '"slow_": 0.3'),
    ):
        assert "fresh" not in answers(folder)[TFPNET : SPARROW + 1]
        done = python(folder, "-m", "maintenance.equivalents")
        assert "Not shown to be equivalent: model tfpnet." in done.stderr
        assert done.returncode == 1
        found = answers(folder)
    assert found[SPARROW] == "fresh" != found[TFPNET]
