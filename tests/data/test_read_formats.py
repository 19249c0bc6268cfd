"""Each binary format gives back what its own writer was given."""

import json
import pickle
import subprocess
import sys
import tracemalloc
from pathlib import Path

import h5py
import nptdms
import numpy as np
import pytest
import pyuff
import soundfile
from scipy.io import savemat

from bearingdx.data.files import limits, read, read_channels
from bearingdx.errors import UserError

FS = 25_600
X = np.random.default_rng(0).uniform(-0.9, 0.9, 600).round(5)
T = np.arange(len(X)) / FS


def mat73(path, names=("accel",)):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in (
            {f"rig/{x}": X[None] for x in names} | {"rig/Fs": [[float(FS)]]}
        ).items():
            file.create_dataset(name, data=value).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def tdms(path, *channels):
    with nptdms.TdmsWriter(path) as writer:
        writer.write_segment([nptdms.ChannelObject("rig", *one) for one in channels])


def uff(path, kind=1, x=T, data=X, axis=17, unit="NONE", even=1):
    nodes = {"rsp_node": 1, "rsp_dir": 1, "ref_node": 1, "ref_dir": 1}
    axes = {
        "abscissa_spec_data_type": axis,
        "abscissa_axis_units_lab": unit,
        "abscissa_spacing": even,
    }
    function = pyuff.prepare_58(
        func_type=kind, data=data, x=x, id1="accel", orddenom_spec_data_type=0, **nodes, **axes
    )
    pyuff.UFF(str(path)).write_sets(function, "add")


def lvm(path, timed=False, starts=(0,), dated=False, step=1 / FS):
    """Equal segments. Each gives its start as an offset, or, if `dated`, as a time of day."""
    text = f"LabVIEW Measurement\t\nSeparator\tTab\nX_Columns\t{'One' if timed else 'No'}\n"
    text += "***End_of_Header***\t\n"
    for start, part in zip(starts, np.split(X, len(starts)), strict=True):
        offset, second = (0, start) if dated else (start, 0)
        text += (
            f"\t\nChannels\t1\t\nDate\t2024/03/05\t\nTime\t10:00:{second:022.19f}\t\nX0\t{offset:E}\t\n"
            f"Delta_X\t{step:{'.6f' if timed else 'E'}}\t\n***End_of_Header***\t\t\n"
            "X_Value\taccel\tComment\n"
        )
        text += "".join(
            f"{f'{offset + t:.6f}' if timed else ''}\t{x}\n" for t, x in zip(T, part, strict=False)
        )
    path.write_text(text)


WAVEFORM = {"wf_increment": 1 / FS}
SPECTRUM = {"wf_increment": 6.25, "wf_xname": "Frequency", "wf_xunit_string": "Hz"}
WRITERS = {
    "nested.mat": lambda p: savemat(p, {"a": {"rate": 25, "sr": FS, "b": {"gs": X, "note": "x"}}}),
    "time_vector.mat": lambda p: savemat(p, {"x": X, "t": T, "bands": [1.0, 3, 2]}),
    "step.mat": lambda p: savemat(p, {"X097_DE_time": X, "dt": 1 / FS}),
    "v73.mat": mat73,
    "columns.npy": lambda p: np.save(p, np.c_[T, X]),
    "rows.npy": lambda p: np.save(p, np.array([T, X])),
    "fields.npy": lambda p: np.save(p, np.rec.fromarrays([T, X], names="time,accel")),
    "named.npz": lambda p: np.savez(p, signal=X, sample_rate=FS),
    "one_silent.WAV": lambda p: soundfile.write(p, np.c_[0 * X, X], FS, "PCM_24", format="WAV"),
    "waveform.tdms": lambda p: tdms(p, ("accel", X, {"wf_increment": 1 / FS})),
    "time_channel.tdms": lambda p: tdms(p, ("Time", T), ("accel", X)),
    "step_in_ms.tdms": lambda p: tdms(
        p, ("a", X, {"wf_increment": 1e3 / FS, "wf_xunit_string": "ms"})
    ),
    "time_in_ms.tdms": lambda p: tdms(p, ("Time", T * 1e3, {"unit_string": "ms"}), ("a", X)),
    "rate_property.tdms": lambda p: tdms(p, ("a", X, {"Sample Rate (kHz)": FS / 1e3})),
    "with_spectrum.tdms": lambda p: tdms(p, ("fft", abs(X), SPECTRUM), ("a", X, WAVEFORM)),
    "with_spectrum.mat": lambda p: savemat(p, {"x": X, "fs": FS, "f": T[:99], "psd": X[:99]}),
    "picoscope.mat": lambda p: savemat(p, {"A": X, "Tstart": -0.01, "Tinterval": 1 / FS}),
    "axis_in_ms.uff": lambda p: uff(p, x=T * 1e3, unit="ms"),
    "times_in_ms.uff": lambda p: uff(p, x=T * 1e3, unit="ms", even=0),
    "with_spectrum.uff": lambda p: (uff(p, kind=9, axis=18), uff(p)),
    "segments.lvm": lambda p: lvm(p, starts=T[::150]),
    "timed_segments.lvm": lambda p: lvm(p, timed=True, starts=T[::150]),
    "dated_segments.lvm": lambda p: lvm(p, starts=T[::150], dated=True),
    "dated_and_timed_segments.lvm": lambda p: lvm(p, timed=True, starts=T[::150], dated=True),
    "response.uff": uff,
    "header.lvm": lvm,
    "time_column.lvm": lambda p: lvm(p, timed=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_samples_and_rate_come_back(tmp_path, name):
    WRITERS[name](tmp_path / name)
    signal = read(tmp_path / name)
    assert signal.fs == pytest.approx(FS, rel=1e-5)
    np.testing.assert_allclose(signal.samples, X, atol=1e-6)
    assert not signal.notes


@pytest.mark.parametrize("name", ["nested.mat", "v73.mat", "rows.npy", "named.npz", "response.uff"])
def test_a_cut_off_file_is_refused(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(UserError, match=name):
        read(path)


REFUSED = {
    "nan.npy": (lambda p: np.save(p, np.r_[X, np.nan, X]), "NaN at sample 600"),
    "complex.npy": (lambda p: np.save(p, np.fft.fft(X)), "no time signal"),
    "index.npy": (lambda p: np.save(p, np.arange(600)), "no time signal"),
    "windows.npy": (lambda p: np.save(p, np.tile(X, (600, 1))), "not one recording"),
    "gap.mat": (lambda p: savemat(p, {"x": X, "time": T + (T > 0.01)}), "gap at sample 257"),
    "psd.uff": (lambda p: uff(p, kind=9), "not a time signal"),
    "fft.tdms": (lambda p: tdms(p, ("a", X, {"wf_xname": "Frequency"})), "spectrum"),
    "turns.uff": (lambda p: uff(p, axis=20, unit="rev"), "not a time signal"),
    "order_axis.uff": (lambda p: uff(p, axis=20), "not a time signal"),
    "degrees.tdms": (lambda p: tdms(p, ("a", X, {"wf_xunit_string": "deg"})), "not time"),
    "complex.uff": (lambda p: uff(p, data=X + 1j * X), "complex"),
    "absent.csv": (lambda p: None, "no such file"),
    "folder": (Path.mkdir, "folder"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_no_recording_is_refused(tmp_path, name):
    write, message = REFUSED[name]
    write(tmp_path / name)
    with pytest.raises(UserError, match=message):
        read(tmp_path / name, fs=FS)


def test_two_clocks_that_disagree_are_both_named(tmp_path):
    default = {"wf_increment": 0.001}
    tdms(path := tmp_path / "a.tdms", ("a", X, default), ("Time", T, default))
    lvm(tmp_path / "a.lvm", timed=True, step=0.001)
    for file in path, tmp_path / "a.lvm":
        with pytest.raises(UserError, match="gives 25600 Hz, but its settings give 1000 Hz"):
            read(file)


def test_an_axis_in_an_unknown_unit_gives_no_rate(tmp_path):
    tdms(tmp_path / "a.tdms", ("a", X, {"wf_increment": 0.005, "wf_xunit_string": "ticks"}))
    with pytest.raises(UserError, match="rate is unknown"):
        read(tmp_path / "a.tdms")


@pytest.mark.parametrize("timed", [False, True])
def test_segments_with_a_pause_between_them_are_not_joined(tmp_path, timed):
    lvm(tmp_path / "a.lvm", timed, starts=[0, T[200], 1])
    assert [len(signal.samples) for signal in read_channels(tmp_path / "a.lvm")] == [400, 200]


def test_the_variables_of_a_v73_file_have_a_fixed_order(tmp_path):
    mat73(tmp_path / "a.mat", names := [f"ch{n}" for n in range(12)])
    assert [x.channel for x in read_channels(tmp_path / "a.mat")] == [f"rig.{x}" for x in names]


class Marker:
    """Makes a file if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_is_unpickled(tmp_path):
    marker = Marker(tmp_path / "unpickled")
    np.save(tmp_path / "object.npy", np.array([marker]))
    with pytest.raises(UserError, match="cannot be read"):
        read(tmp_path / "object.npy", fs=FS)
    lvm(tmp_path / "a.lvm")
    (tmp_path / "a.lvm.pkl").write_bytes(pickle.dumps(marker))
    assert read(tmp_path / "a.lvm").fs == FS
    assert not marker.path.exists()


def test_the_size_limit_holds_for_files_and_for_what_they_unpack_to(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    x = np.tile(X, 50)
    np.save(tmp_path / "a.npy", x)
    np.savez_compressed(tmp_path / "b.npz", x)
    savemat(tmp_path / "c.mat", {"x": x}, do_compression=True)
    savemat(tmp_path / "d.mat", {"fs": FS, "rig": {"x": x}}, do_compression=True)
    assert [p.name for p in tmp_path.glob("?.*") if p.stat().st_size > 50_000] == ["a.npy"]
    for path in tmp_path.glob("?.*"):
        with pytest.raises(UserError, match="the limit is"):
            read(path, fs=FS)


def test_the_memory_limit_holds_for_every_format(tmp_path, monkeypatch):
    x = (100 * np.tile(X, 50)).astype(np.int16)
    np.savez_compressed(tmp_path / "a.npz", x)
    savemat(tmp_path / "b.mat", {"rig": {"x": x}}, do_compression=True)
    soundfile.write(tmp_path / "c.flac", x, FS)
    np.savetxt(tmp_path / "d.csv", x, "%d")
    with nptdms.TdmsWriter(tmp_path / "e.tdms") as file:
        file.write_segment([nptdms.ChannelObject("rig", "x", x)])
    lvm(tmp_path / "f.lvm")
    for path in tmp_path.iterdir():
        assert len(read(path, fs=FS).samples) in (len(x), len(X))
    monkeypatch.setattr(limits, "MAX_MEMORY", 8 * len(X))
    for path in tmp_path.iterdir():
        with pytest.raises(UserError, match="GB of memory, and the limit is"):
            read(path, fs=FS)


@pytest.mark.parametrize("kind", ["numbers", "a footer", "clock times"])
def test_a_table_is_refused_if_it_would_pass_the_memory_limit(tmp_path, monkeypatch, kind):
    lines = [f"{value:.5f}" for value in np.random.default_rng(0).normal(size=30_000)]
    if kind == "clock times":
        lines = [f"12:00:{i / FS:09.6f};{line}" for i, line in enumerate(lines)]
    path = tmp_path / "a.csv"
    path.write_text("\n".join(lines + ["Total"] * (kind == "a footer")))
    read(path, fs=FS)  # so that no import is counted
    tracemalloc.start()
    read(path, fs=FS)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    monkeypatch.setattr(limits, "MAX_MEMORY", 3 * peak)
    assert len(read(path, fs=FS).samples) == len(lines)
    monkeypatch.setattr(limits, "MAX_MEMORY", 0.9 * peak)
    with pytest.raises(UserError, match="GB of memory"):
        read(path, fs=FS)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_compact_samples_are_the_same_samples(tmp_path, subtype):
    soundfile.write(tmp_path / "a.wav", X, FS, subtype)
    whole, _ = soundfile.read(tmp_path / "a.wav")
    compact = read(tmp_path / "a.wav", compact=True).samples
    assert compact.dtype == (np.float64 if subtype in ("PCM_32", "DOUBLE") else np.float32)
    assert read(tmp_path / "a.wav").samples.dtype == np.float64
    np.testing.assert_array_equal(compact, whole)


@pytest.mark.parametrize(("repeats", "is_loaded"), [(1, False), (3000, True)])
def test_blas_starts_before_a_large_file_fills_the_memory(tmp_path, repeats, is_loaded):
    np.save(tmp_path / "a.npy", np.tile(X, repeats))
    script = (
        "import sys, numpy; from bearingdx.data import read; load = numpy.load\n"
        "numpy.load = lambda *a, **k: print('scipy.linalg' in sys.modules) or load(*a, **k)\n"
        "read(sys.argv[1], fs=1000)"
    )
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.npy"], text=True)
    assert said.strip() == str(is_loaded)


def test_clipping_is_counted_but_a_tone_or_coarse_steps_are_not(tmp_path):
    noise = np.random.default_rng(1).normal(size=20_000)
    tone = np.sin(2 * np.pi * np.arange(20_000) / 50)
    cases = [(noise.clip(-2, 3), np.sum((noise < -2) | (noise > 3))), (tone.round(4), 0)]
    for x, count in [*cases, (noise, 0), ((4 * noise).round(), 0)]:
        np.save(tmp_path / "x.npy", x)
        signal = read(tmp_path / "x.npy", fs=FS)
        assert signal.clipped == count
        assert len(signal.notes) == (count > 0)


def test_a_format_loads_only_its_own_library(tmp_path):
    WRITERS["rows.npy"](tmp_path / "x.npy")
    code = "import sys, bearingdx.data.files as f; f.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path / "x.npy"], text=True)
    assert not {"pandas", "h5py", "scipy.io", "soundfile", "nptdms"} & set(loaded.split())


def test_files_from_instruments_read_as_their_index_says(real_data):
    index = real_data / "formats" / "index.json"
    if not index.exists():
        pytest.skip("needs sample files from instruments in formats/, with an index.json")
    for entry in json.loads(index.read_text()):
        path, fs = index.with_name(entry["file"]), None if entry["fs_hz"] else 1000
        if "NOT a" in entry["note"]:
            with pytest.raises(UserError, match="not a time signal"):
                read(path, fs=fs, channel=0)
            continue
        for number in range(entry["channels"]):
            signal = read(path, fs=fs, channel=number)
            assert signal.fs == pytest.approx(fs or entry["fs_hz"], rel=1e-5)
            assert len(signal.samples) == entry["samples"]
        if "struct array" not in entry["note"]:
            with pytest.raises(UserError, match="no channel"):
                read(path, fs=fs, channel=entry["channels"])
        if fs:
            with pytest.raises(UserError, match="--fs"):
                read(path, channel=0)


def test_the_three_cwru_records_that_clip_are_the_ones_reported(real_data):
    files = sorted((real_data / "cwru").glob("2*.mat"))
    clipped = [path.stem for path in files if read(path, fs=12_000, channel="DE").clipped]
    assert clipped == ["200", "236", "237"]
