import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from scipy.io import savemat

from bearingdx.data import open_dataset
from bearingdx.data.splits import split
from bearingdx.errors import MissingData, UserError
from bearingdx.experiment import prepare, preset, run

JNU_FILES = [f"{part}{rpm}_2.csv" for part in ("ib", "ob", "tb") for rpm in (600, 800, 1000)]
JNU_FILES += [f"n{rpm}_3_2.csv" for rpm in (600, 800, 1000)]


def write_official_layouts(root, rng):
    """Noise, in files named and shaped like the publishers' but shorter."""
    for name in ("jnu", "hit", "uestc"):
        (root / name).mkdir()
    for name in JNU_FILES:
        n = 3000 * (3 if name.startswith("n") else 1)
        np.savetxt(root / "jnu" / name, rng.normal(size=n), "%.5g")
    for i in range(1, 6):
        segments = rng.normal(size=(40, 8, 512)).astype(np.float32 if i == 2 else np.float64)
        segments[4] = segments[1]
        np.save(root / "hit" / f"data{i}.npy", segments)
    for letter in "NIOB":
        for part in (1, 2, 3):
            samples = rng.normal(size=(500, 1))
            savemat(root / "uestc" / f"{letter}_1400_{part}.mat", {"Data": samples})


@pytest.fixture
def folder(tmp_path, monkeypatch):
    write_official_layouts(tmp_path, np.random.default_rng(0))
    monkeypatch.setenv("BEARINGDX_DATA", str(tmp_path))
    return tmp_path


def test_jnu_has_twelve_classes_and_nine_without_the_healthy_files(folder):
    recordings = open_dataset("jnu").recordings()
    assert {r.name for r in recordings} == {*JNU_FILES}
    assert len({r.label for r in recordings}) == 12
    roller = next(r for r in recordings if r.name == "tb800_2.csv")
    assert (roller.fault, roller.load, roller.fs) == ("ball", 800, 50_000)
    for path in folder.glob("jnu/n*"):
        path.unlink()
    assert len(open_dataset("jnu_faults").recordings()) == 9
    with pytest.raises(MissingData, match="n600_3_2"):
        open_dataset("jnu").recordings()


def test_hit_has_the_papers_labels_one_accelerometer_and_no_duplicates(folder):
    hit = open_dataset("hit")
    recordings = hit.recordings()
    labels = {r.name[:5]: hit.classes.index(r.label) for r in recordings}
    assert labels == {"data1": 0, "data2": 0, "data5": 1, "data3": 2, "data4": 3}
    assert len(recordings) == 5 * 39
    expected = np.load(folder / "hit/data1.npy")[0, 2].astype(np.float32)
    np.testing.assert_array_equal(recordings[0].samples, expected)


@pytest.mark.parametrize("fold", range(2))
def test_hits_recording_split_keeps_each_run_of_18_segments_together(folder, fold):
    data = prepare(preset("mlp", data="hit", split="recording", window=64, fold=fold))

    def runs(windows):
        names = [recording.name for recording, _, _ in windows.by_recording()]
        return {(name[:5], int(name[10:-1]) // 18) for name in names}

    tested = runs(data.tests[0].windows)
    assert len(tested) == 4
    assert not tested & (runs(data.train) | runs(data.validation))


def test_uestc_joins_its_parts_in_order(folder):
    for part in (1, 2, 3):
        savemat(folder / f"uestc/N_1400_{part}.mat", {"Data": np.full((2, 1), part)})
    healthy, *faults = open_dataset("uestc").recordings()
    assert (healthy.samples.tolist(), len(faults)) == ([1, 1, 2, 2, 3, 3], 3)


@pytest.mark.parametrize(
    ("name", "file"), [("jnu", "ob600_2.csv"), ("hit", "data3.npy"), ("uestc", "B_1400_2.mat")]
)
def test_a_damaged_file_is_named(folder, name, file):
    path = folder / name / file
    path.write_bytes(b"<html>Not found</html>" if name == "jnu" else path.read_bytes()[:999])
    with pytest.raises(UserError, match=f"{file}.* is cut off or damaged"):
        open_dataset(name).recordings()


@pytest.mark.parametrize("name", ["jnu", "hit", "uestc"])
def test_every_file_is_downloaded_to_where_the_reader_looks(name, folder, monkeypatch):
    dataset = open_dataset(name)
    expected = dataset.recordings()
    monkeypatch.setenv("BEARINGDX_DATA", str(folder / "empty"))
    monkeypatch.delenv("BEARINGDX_OFFLINE")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as host:
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()

        def local(file):
            digest = hashlib.sha256((folder / file.path).read_bytes()).hexdigest()
            url = f"http://127.0.0.1:{host.server_port}/{file.path}"
            return file._replace(url=url, sha256=digest)

        found = dataset.recordings(
            replace(state, files=tuple(map(local, state.files))) for state in dataset.states
        )
        host.shutdown()
    assert [r.samples.tobytes() for r in found] == [r.samples.tobytes() for r in expected]
    assert len(list(folder.glob(f"empty/{name}/*"))) == len(list(folder.glob(f"{name}/*")))


@pytest.mark.parametrize(("name", "how", "n"), [("jnu", "time", 12), ("hit", "recording", 4)])
def test_tfpnet_trains_on_the_papers_own_data_sets(folder, name, how, n):
    spec = preset("tfpnet", data=name, split=how, window=256, hop=256, steps=2, batch_size=4)
    row = run(spec, workers=1).iloc[0]
    assert (np.shape(row.confusion), row.simulated) == ((n, n), False)
    assert not row.record["split_by_time"]


@pytest.mark.parametrize("name", ["jnu_faults", "uestc"])
def test_the_real_files_have_the_hashes_that_a_download_checks(real_data, name):
    for file in (file for state in open_dataset(name).states for file in state.files):
        assert hashlib.sha256((real_data / file.path).read_bytes()).hexdigest() == file.sha256


def test_hop_100_gives_the_papers_count_of_jnu_windows():
    state = open_dataset("jnu").states[0]
    one_speed = [state.recording(np.zeros(n), 50_000, "") for n in (1_501_500, *[500_500] * 3)]
    parts = split(one_speed, range(4), "random", window=2048, hop=100)
    assert sum(map(len, parts[:3])) == 29_950
