"""The table of recordings: built-in sets, a folder's recordings.csv, and several rigs as one."""

import numpy as np
import pytest
from scipy.io import wavfile

from bearingdx.data import State, datasets, example, open_dataset
from bearingdx.errors import UserError
from bearingdx.experiment import Spec, prepare

TABLE = """file,bearing_id,fault_type,speed_rpm,load,load_unit,bpfo,bsf,site
a/1.wav,B1,normal,1480.5,25,kN,3.585,2.357,north
a/2.wav,B2,normal,1480.5,25,kN,3.585,2.357,south
b/3.wav,B1,outer,1480.5,25,kN,3.585,2.357,north
b/4.wav,B2,outer,1480.5,25,kN,3.585,2.357,south
"""


@pytest.fixture
def folder(tmp_path):
    for i, name in enumerate(["a/1.wav", "a/2.wav", "b/3.wav", "b/4.wav"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        wavfile.write(tmp_path / name, 8000, np.random.default_rng(i).normal(size=4000))
    return tmp_path


def with_table(folder, text):
    (folder / "recordings.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return open_dataset(folder)


def test_cwrus_manifest_has_its_published_speeds_rates_and_orders():
    (state,) = open_dataset("cwru").select([2], ["healthy"])
    assert (state.files[0].path, state.rpm, state.fs) == ("cwru/99.mat", 1750, 48_000)
    assert state.orders == pytest.approx((5.4152, 3.5848, 4.7135, 0.3983), abs=1e-4)


def test_a_folder_with_no_table_has_no_unit_and_no_speed(folder):
    dataset = open_dataset(folder)
    assert (dataset.classes, dataset.load_unit) == (["a", "b"], "")
    assert dataset.table()["speed_rpm"].isna().all()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("/", "\\"),
        lambda text: text.replace(",", ";").replace(".5;", ",5;").replace("3.585", "3,585"),
        lambda text: "Pumps, May\n\n" + text.replace(",", "\t") + "\t\t\n",
        lambda text: text.replace(",", " , ").replace("speed_rpm", "Speed (RPM)"),
        lambda text: text.replace("a/", "").replace("b/", "./b/").replace(".wav", ""),
    ],
    ids=["plain", "windows", "decimal comma", "title", "typed", "short names"],
)
def test_recordings_csv_is_read_as_people_save_it(folder, saved):
    dataset = with_table(folder, saved(TABLE))
    assert (dataset.classes, dataset.load_unit) == (["normal", "outer"], "kN")
    row = dataset.table().iloc[2].to_dict()
    expected = {"signal_id": "b/3.wav", "bearing_id": "B1", "fault_type": "outer_race", "fs": 8000}
    expected |= {"speed_rpm": 1480.5, "load": 25, "bpfo": 3.585, "bsf": 2.357, "site": "north"}
    assert {name: row[name] for name in expected} == expected
    assert dataset.recordings()[2].orders.ball == 2 * 2.357


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a/2.wav", "a/9.wav", r"lists a/9\.wav, which is not in the folder"),
        ("a/2.wav", "a/1.wav", "twice"),
        ("a/2.wav", "# a/2.wav", r"2\.wav has no class"),
        ("1480.5", "1.480", "row 2: its speed_rpm, '1.480', could be read in two ways"),
        ("1480.5", "fast", "row 2: its speed_rpm is 'fast'"),
        ("1480.5", "1480,5", "more cells than the header"),
        ("B2,outer", "b2,outer", "row 5: .*Spell it one way"),
        ("file,", "where,", "no column called file"),
        ("site", "rpm", "two columns for speed_rpm"),
        ("north", "n\udcf6rd", "CSV UTF-8"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(folder, old, new, message):
    with pytest.raises(UserError, match=message):
        with_table(folder, TABLE.replace(old, new).encode(errors="surrogateescape"))


@pytest.mark.parametrize("split", ["bearing", "site"])
def test_a_column_of_the_table_is_held_out_across_classes(folder, split):
    with_table(folder, TABLE)
    data = prepare(Spec(data=folder, split=split, window=100, fold=1))
    assert [r.name for r, _, _ in data.tests[0].windows.by_recording()] == ["a/2.wav", "b/4.wav"]
    assert [r.name for r, _, _ in data.train.by_recording()] == ["a/1.wav", "b/3.wav"]


def test_a_split_needs_its_column_in_every_row(folder):
    with_table(folder, "file,bearing\n1.wav,x\n3.wav,y\n")
    with pytest.raises(UserError, match=r"bearing_id, and a/2\.wav has none"):
        prepare(Spec(data=folder, split="bearing"))
    with pytest.raises(UserError, match="Unknown split 'site'"):
        prepare(Spec(data=folder, split="site"))


def test_the_channels_of_a_file_are_rows_that_stay_on_one_side(tmp_path):
    lines = ["file,class,channel"]
    for i in range(6):
        wavfile.write(tmp_path / f"{i}.wav", 8000, np.random.default_rng(i).normal(size=(900, 2)))
        lines += [f"{i}.wav,{i % 2},{channel}" for channel in (0, 1)]
    data = prepare(Spec(data=with_table(tmp_path, "\n".join(lines)), split="recording", window=90))
    tested = [r.row["recording_id"] for r, _, _ in data.tests[0].windows.by_recording()]
    assert len(tested) == 4 and len(set(tested)) == 2


def test_a_task_spans_rigs_and_holds_one_out(folder):
    with_table(folder, TABLE)
    both = Spec(data=[folder, datasets()["simulated"]], labels="fault", split="rig", window=100)
    data = prepare(both.but(classes=["healthy", "outer_race"], load=[0, 25]))
    trained, tested = (
        {(r.row["rig"], r.fs) for r, _, _ in windows.by_recording()}
        for windows in (data.train, data.tests[0].windows)
    )
    assert (trained, tested) == ({("simulated", 6000)}, {(str(folder), 6000)})
    assert example(folder, "outer").name == "b/3.wav"


def test_another_channel_of_a_built_in_set_is_refused():
    assert open_dataset("cwru", channel="DE").name == "cwru"
    for other in ({"channel": "FE"}, {"fs": 48_000}):
        with pytest.raises(UserError, match="has one channel"):
            prepare(Spec(data="cwru", **other))


def test_two_channels_are_not_interleaved_into_one_recording():
    assert len(State("a", "a").recording(np.ones((9, 1)), 1, "column").samples) == 9
    with pytest.raises(UserError, match="one channel"):
        State("a", "a").recording(np.ones((9, 2)), 1, "pair")
