"""Tables as people save them give the clean file's result, or a message with place and cause."""

from unittest.mock import Mock

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearingdx.data.files import read, read_channels
from bearingdx.errors import UserError

FS = 12_000
X = np.random.default_rng(0).normal(size=1200).round(5)
T = np.arange(len(X)) / FS
ROWS = [f"{t:.8f},{x:.5f}" for t, x in zip(T, X, strict=True)]
BODY = "\n".join(ROWS) + "\n"
CLEAN = "time,accel\n" + BODY
COLUMN = "".join(f"{x}\n" for x in X)


def table(header, *columns, sep=","):
    return header + "\n" + "".join(sep.join(map(str, r)) + "\n" for r in zip(*columns, strict=True))


def commas(text, sep=";"):
    return text.replace(",", sep).replace(".", ",")


def stamps(form):
    return (pd.Timestamp("2024-03-05 23:59:59.95") + pd.to_timedelta(T, "s")).strftime(form)


def changed(row, text):
    return "\n".join(["time,accel", *ROWS[:row], text, *ROWS[row + 1 :]])


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "pump.csv"

    def write_and_read(text, **options):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read(path, **options)

    return write_and_read


TIMED = {
    "clean": CLEAN,
    "no header": BODY,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "latin-1 title": "Prüfstand\n".encode("latin-1") + CLEAN.encode(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": "# Time (s)   Accel (g)\n" + "".join(f"  {r.replace(',', '   ')}\n" for r in ROWS),
    "decimal commas": commas(CLEAN),
    "decimal commas and spaces": commas(CLEAN, " "),
    "quoted decimal commas": '"' + commas(CLEAN).replace(";", '","').replace("\n", '"\n"')[:-1],
    "title and units": 'Pump 3, "north\n\nGain,10\nDate,2024-03-05\nX,CH1\nSecond,Volt\n' + BODY,
    "numbers above the header": "2024-03-05 10:00:00\n2\n1200,0.5\n" + CLEAN,
    "title with a number": "1797 rpm\n" + BODY.replace(",", " "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,\n  \n", 40) + ",\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "footer": CLEAN + "\nTotal,12.5\nEnd of export\n",
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "time last": table("accel,t", X, T),
    "milliseconds": table("Time [ms],accel", T * 1000, X),
    "index and constants": table(
        ",t/s,rpm,state,a", range(1200), T, [1797] * 1200, ["ok"] * 1200, X
    ),
    "numbered header": pd.DataFrame(np.c_[T, X]).to_csv(index=False),
    "numbered header and index": pd.DataFrame(np.c_[T, X]).to_csv(),
    "coarsely rounded time": table("time,a", T.round(4), X),
    "epoch seconds": table("timestamp,a", [f"{1.7e9 + t:.6f}" for t in T], X),
    "iso stamps": table("when,a", stamps("%Y-%m-%dT%H:%M:%S.%fZ"), X),
    "local stamps": table("Zeit;a", stamps("%d.%m.%Y %H:%M:%S,%f"), X, sep=";"),
    "rate in the header": "Sample rate: 12 kHz\naccel\n" + COLUMN,
    "rate in a cell": "Sampling frequency (Hz),12000\n" + table("n,a", range(1200), X),
    "commented header under a title": "Pump 3\n#" + CLEAN,
    "unit in words": table("Time (milli-seconds),a", T * 1e3, X),
    "unit in German": table("Zeit in Millisekunden,a", T * 1e3, X),
    "unit in Chinese": table("时间(毫秒),a", T * 1e3, X),
    "unit in a long name": table("sensor_time_micro_sec,a", T * 1e6, X),
    "unit in hours": table("time_hours,a", T / 3600, X),
    "unit among the settings": "X Units: ms\n" + table("time,a", T * 1e3, X),
    "rate with a thousands comma": "Sample rate: 12,000 Hz\n" + COLUMN,
    "rate with a thousands comma, in a table": "Fs = 12,000 Hz\n" + table("n,a", range(1200), X),
    "rate with a thousands point": "Abtastrate: 12.000 Hz\n"
    + table("n;a", range(1200), X, sep=";").replace(".", ","),
    "rate with a space": "Sample rate: 12 000 Hz\n" + COLUMN,
    "rate with decimals and a prefix": "Sample rate: 12.000 kS/s\n" + COLUMN,
    "rate with its unit in the next cell": "Sample rate,12,kHz\n" + table("n,a", range(1200), X),
    "rate under its key": "Gain,Sample rate\n10,12000\n" + table("n,a", range(1200), X),
    "step with a unit": "Sampling period (us): 83.33333\n" + COLUMN,
    "channels in rows": ",".join(map(str, T)) + "\n" + ",".join(map(str, X)),
}


@pytest.mark.parametrize("form", TIMED)
def test_a_saved_form_gives_the_clean_result(load, form):
    signal = load(TIMED[form])
    assert signal.fs == pytest.approx(FS, rel=1e-5)
    np.testing.assert_allclose(signal.samples, X, atol=1e-12)


UNTIMED = {
    "one column": COLUMN,
    "one column of decimal commas": COLUMN.replace(".", ","),
    "one row": ",".join(map(str, X)),
    "index": table("sample,a", range(1200), X),
    "time without a unit, in ms": table("time,a", T * 1000, X),
    "latin-1 unit": table("Time (µs),a", T * 1e6, X).encode("latin-1"),
    "counter that wraps": table("n,a", np.arange(1200) % 256, X),
    "rising speed": table("a,Speed (Hz)", X, T**2),
    "whole-second stamps": table("time,a", stamps("%H:%M:%S"), X),
    "unknown unit": table("Time (ticks),a", T * 10, X),
    "unit with a factor": table("time x10 ms,a", T * 100, X),
    "fraction in words": table("time in thousandths of a second,a", T * 1e3, X),
    "thousands or decimals": "Sample rate: 120,000 Hz\n" + COLUMN.replace(".", ","),
    "thousands in a cell of their own": "Sample rate,120,500\n" + table("n,a", range(1200), X),
    "thousands after a space": "Sample rate: 120, 500 Hz\n" + COLUMN,
    "second, not the unit": table("second counter,a", range(1200), X),
    "length, not a step": "Time interval: 2 s\n" + COLUMN,
    "full scale, not a rate": "FS: 500 mV\n" + COLUMN,
}


@pytest.mark.parametrize("form", UNTIMED)
def test_an_unstated_rate_is_asked_for(load, form):
    with pytest.raises(UserError, match=r"pump\.csv.*sample rate is unknown\. Give it.*fs"):
        load(UNTIMED[form])
    np.testing.assert_allclose(load(UNTIMED[form], fs=FS).samples, X, atol=1e-12)


COUNTS = (X * 2000).astype(int)
REFUSED = {
    "NaN": (changed(500, "0.04166667,NaN"), "'accel' holds 'NaN'.* line 502"),
    "NaN first": ("accel\nnan\n" + COLUMN, "line 2"),
    "NaN last": (COLUMN + "NaN\n", "line 1201"),
    "word first": (changed(0, "about 0.0,0.1"), "'about 0.0'.* line 2"),
    "empty cell": ("\n\n" + changed(7, "0.00058333,"), "empty or NaN at line 11"),
    "NaN from pandas": (pd.DataFrame({"a": [*X, np.nan, 1]}).to_csv(index=False), "line 1202"),
    "bare spectrum": (table("", np.arange(1200) / 2, abs(X)), "time column gives 2 Hz"),
    "infinity": (changed(3, "0.00025,inf"), "infinite at line 5"),
    "two recordings": (CLEAN + BODY, "backwards at line 1202"),
    "change of rate": (table("t,a", np.maximum(T, 1.04 * T - 0.002), X), "changes its rate"),
    "sample without time": (CLEAN + ",55.0\n", "line 1202 has a sample but no time"),
    "extra cell": (changed(1100, "0.09166667,0,5"), "line 1102"),
    "spectrum": (table("Frequency (Hz),g", T * FS, abs(X)), "spectrum"),
    "angle": (table("Angle (deg),g", T * FS, X), "not time"),
    "spectrum by its settings": (
        "Horizontal Units,Hz\n" + table("TIME,CH1", T * FS, X),
        "spectrum",
    ),
    "time alone": (table("time", T), "no time signal"),
    "prose": ("Dear all,\nthe pump is loud.\n", "no time signal"),
    "header alone": ("time,accel\n", "no time signal"),
    "empty": ("", "empty"),
    "dead sensor": (table("t,a", T, 0 * X + 1), "never changes"),
    "thousands": (table("a", [f'"{n:,}"' for n in COUNTS]), "thousands"),
    "two marks": (table("t (us);a", [f"{n},000" for n in range(1200)], X, sep=";"), "thousands"),
    "pairs": (table("", COUNTS, 10 + abs(COUNTS)), "decimal comma, or two columns"),
    "commas for both": (CLEAN.replace(".", ","), "both its columns and its decimals"),
    "utf-16": (CLEAN.encode("utf-16"), "UTF-8"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_fault_is_refused_with_its_place_and_cause(load, fault):
    text, message = REFUSED[fault]
    with pytest.raises(UserError, match=message):
        load(text, fs=FS)


def test_whole_numbers_in_two_columns_are_not_decimals(load):
    signal = load(table("", range(1200), abs(COUNTS)), fs=FS)
    np.testing.assert_array_equal(signal.samples, abs(COUNTS))


def test_grouped_thousands_with_decimals_are_read(load):
    signal = load(table("t,a", T, [f'"{x * 1e4:,.1f}"' for x in X]))
    np.testing.assert_allclose(signal.samples, X * 1e4)


def test_a_given_rate_must_agree_with_the_file(load):
    with pytest.raises(UserError, match="given as 48000 Hz, but its time column gives 12000 Hz"):
        load(CLEAN, fs=48_000)
    with pytest.raises(UserError, match="positive"):
        load(COLUMN, fs=float("nan"))


def test_channels_are_listed_and_chosen_without_counting_time(load):
    text = table("Time (s),DE x (g),DE y (g),CH1,CH10", T, X, 2 * X, 3 * X, 4 * X)
    with pytest.raises(UserError, match=r"--channel.*: 0 'DE x \(g\)', 1 'DE y \(g\)', 2 'CH1'"):
        load(text)
    for channel, gain in (0, 1), ("1", 2), ("y", 2), ("ch1", 3), ("CH10", 4):
        np.testing.assert_allclose(load(text, channel=channel).samples, gain * X)
    for channel, message in ("DE", "several channels match"), (4, "no channel"), ("Time", "no ch"):
        with pytest.raises(UserError, match=message):
            load(text, channel=channel)


@given(
    fs=st.sampled_from([1000, 1024, 5000, 12_000, 25_600, 44_100, 48_828, 100_000]),
    form=st.sampled_from(["{:.5f}", "{:.6f}", "{:.9f}", "{:g}", "{:.4e}", "{!r}"]),
    start=st.sampled_from([0.0, -0.01, 0.99]),
    drop=st.integers(20, 1150),
)
def test_rounded_times_are_even_but_a_gap_is_not(load, fs, form, start, drop):
    t = [form.format(start + i / fs) for i in range(len(X) + 25)]
    assert load(table("time (s),a", t[:-25], X)).fs == pytest.approx(fs, rel=2e-3)
    with pytest.raises(UserError, match=f"gap at line {drop + 2}:"):
        load(table("time (s),a", t[:drop] + t[drop + 25 :], X))


def test_a_workbook_follows_the_same_rules(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "pump.xlsx"
    book.active.append(["Notes; see the next sheet"])
    sheet = book.create_sheet("Run")
    for row in [["Pump 3"], [], [None, "Time", "Accel"], [None, "ms", "g"]]:
        sheet.append(row)
    for t, x in zip(T, X, strict=True):
        sheet.append([None, t * 1000, str(x).replace(".", ",")])
    book.save(path)
    signal = read(path)
    assert (signal.fs, signal.channel) == (FS, "Accel (g)")
    np.testing.assert_allclose(signal.samples, X)
    sheet["C50"] = "#DIV/0!"
    book.save(path)
    with pytest.raises(UserError, match=r"'#DIV/0!'.* sheet 'Run', row 50"):
        read(path)


def test_rates_that_disagree_are_named_and_a_given_one_decides(load):
    for text in "Sample rate: 1 kHz\n" + CLEAN, "Fs: 12000\nSample interval: 1 ms\n" + COLUMN:
        with pytest.raises(UserError, match="12000 Hz, but its settings give 1000 Hz"):
            load(text)
        signal = load(text, fs=FS)
        assert signal.fs == FS
        assert "1000 Hz" in signal.notes[0]


def test_a_number_is_a_channels_name_before_it_is_an_index(load):
    for header in "time,1,2", "0,1,2", "x-axis,1,2\nsecond,Volt,Volt":
        text = table(header, T, X, 2 * X)
        for channel, gain in ("1", 1), ("2", 2), ("0", 1), (1, 2):
            np.testing.assert_allclose(load(text, channel=channel).samples, gain * X)


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("x", [X, 5000 + COUNTS // 9, np.r_[0.0, X]], ids=["g", "counts", "zero"])
def test_the_header_of_a_pandas_series_is_no_sample(load, x, index):
    np.testing.assert_allclose(load(pd.Series(x).to_csv(index=index), fs=FS).samples, x)


def test_a_first_count_of_zero_is_a_sample(load):
    assert len(load(table("0", COUNTS), fs=FS).samples) == len(COUNTS) + 1


def beside(settings, *columns):
    """Rows that start with three cells of settings, for as long as there are any."""
    return table("", settings + [",,"] * (len(X) - len(settings)), *columns)[1:]


STEP = f"{1 / FS:e}"
INDEX = range(len(X))
BLANK = [""] * len(X)
TEK = ["Record Length,1.2e+03,", f"Sample Interval,{STEP},", ",,", "Source,CH1,", "Yzero,0.0,"]
TEK_DPO = ['"Record Length",1200,"Points"', f'"Sample Interval",{STEP},s', '"Trigger Time",0.1,s']
SCOPES = {
    "Rigol DS": table(
        f"X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-0.05,{STEP}", INDEX, X, -X, BLANK
    ),
    "Rigol DHO": table(f"CH1V,CH2V,t0 =-5.0e-02, tInc = {STEP},", X, -X, BLANK, BLANK),
    "Tektronix TDS": beside(TEK, T - 0.05, X, -X, BLANK),
    "Tektronix TDS, a block each": beside(TEK, T, X, BLANK, beside(TEK, T, -X).splitlines()),
    "Tektronix DPO": beside(TEK_DPO, T, X, -X),
    "Tektronix MSO": table(
        f"Model,MSO54\n\nHorizontal Units,s,s\n"
        f"Sample Interval,{STEP},{STEP}\nLabel,,\nTIME,CH1,CH2",
        T,
        X,
        -X,
    ),
    "Keysight InfiniiVision": table("x-axis,1,2\nsecond,Volt,Volt", T, X, -X).replace(
        "Volt\n", f"Volt\n-{STEP},,\n"
    ),
    "Keysight Infiniium": table(
        f"Points:,1200,1200\nXInc:,{STEP},{STEP}\nXUnits:,second,second\nData:,,", T, X, -X
    ),
    "Siglent": table(
        f"Record Length,Analog:1200\nSample Interval,CH1:{STEP} CH2:{STEP}\n"
        "Source,CH1,CH2\nSecond,Volt,Volt",
        T,
        X,
        -X,
    ),
    "PicoScope": commas(table("Time,Channel A,Channel B\n(ms),(V),(mV)\n", T * 1e3, X, -X)),
    "LeCroy": table(
        "LECROYWR,1,Waveform\nSegments,1,SegmentSize,1200\n#1,05-Mar-2024 10:00:00,0\nTime,C1,C2",
        T,
        X,
        -X,
    ),
    "LabVIEW spreadsheet": table(
        f"waveform\t[0]\t[1]\ndelta t\t{STEP}\t{STEP}\n\nn\tY[0]\tY[1]", INDEX, X, -X, sep="\t"
    ),
    "means after the first row": table("", T, X, -X, sep=" ;")[1:].replace("\n", " ;0.8 ;0.9\n", 1),
}


@pytest.mark.parametrize("make", SCOPES)
def test_an_oscilloscopes_export_gives_its_channels_and_no_more(tmp_path, make):
    (path := tmp_path / "scope.csv").write_text(SCOPES[make])
    first, second = read_channels(path)
    assert first.fs == second.fs == FS
    np.testing.assert_allclose([first.samples, second.samples], [X, -X])
    assert not first.notes


def test_several_channels_come_in_the_order_asked_for(tmp_path):
    (path := tmp_path / "rig.csv").write_text(
        table("t,x,off,tach", T, X, 0 * X, X > 0).replace("True", "5").replace("False", "0")
    )
    assert [signal.channel for signal in read_channels(path)] == ["x", "tach"]
    assert [signal.channel for signal in read_channels(path, channels=["tach", 0])] == ["tach", "x"]


def test_a_parser_that_runs_out_of_memory_says_so(load, monkeypatch):
    for error in pd.errors.ParserError("C error: out of memory"), MemoryError():
        monkeypatch.setattr(pd, "read_csv", Mock(side_effect=error))
        with pytest.raises(UserError, match=r"pump\.csv: there is not enough memory"):
            load(CLEAN)
