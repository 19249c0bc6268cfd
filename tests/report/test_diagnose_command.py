import csv
import io
import itertools
import json
import re
import subprocess
import sys
from datetime import datetime
from html import unescape
from html.parser import HTMLParser
from urllib.parse import unquote

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import wavfile
from typer.testing import CliRunner

from bearingdx import report
from bearingdx.cli import app
from bearingdx.data import Machine, simulate
from bearingdx.data.simulator import ring
from bearingdx.errors import UserError
from bearingdx.report.diagnosis.dates import read_date
from bearingdx.settings import book_root

RIG = ["--rpm", "1760", "--bearing", "6205"]
# The frame of a report by the first release, with its style and its body left out.
FIRST_REPORT = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Bearing diagnosis: pump.csv</title>
<h1>Bearing diagnosis</h1>
<footer>
<p>Confirm by inspection before acting. Made by bearingdx 0.1.0 on 2026-12-30.</p>
</footer>
</html>"""


def save(path, faults, channel="acc", clip=np.inf):
    x = simulate(faults, 1.5, rng=0).clip(-clip, clip)
    table = np.c_[np.arange(len(x)) / 12_000, x]
    np.savetxt(path, table, "%.7f", ",", header=f'time (s),"{channel}"', comments="")
    return path


def diagnose(*arguments):
    return CliRunner().invoke(app, ["diagnose", *map(str, arguments)])


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def pump(tmp_path_factory):
    return save(tmp_path_factory.mktemp("private") / "pump.csv", "outer")


@pytest.mark.parametrize(
    "bearing",
    [
        ("--bearing", "6205"),
        ("--geometry", "9,7.94,39.04"),
        ("--geometry", "9, 0.3126, 1.537, 0"),
        ("--orders", "5.415,3.585"),
        ("--orders", "5.415,3.585,4.713,0.398"),
    ],
)
def test_each_way_to_describe_a_bearing(pump, bearing):
    found = json.loads(diagnose(pump, "--rpm", 1760, *bearing, "--json").stdout)
    assert (found["verdict"], found["channel"]) == ("outer", "acc")
    assert found["orders"]["ball"] == pytest.approx(4.7135, abs=0.01)
    assert found["evidence"][0]["lines"][0]["hz"] == pytest.approx(3.5848 * 1750 / 60, rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--pulses", "2"], "Name its channel with --tach"),
        (["--bearing", "6205", "--orders", "5,4"], "one way"),
        (["--bearing", "62x"], "--geometry"),
        (["--geometry", "9;8;39"], "commas"),
        (["--geometry", "9,8"], "N,BALL,PITCH"),
        (["--geometry", "9,39,8"], "smaller than the pitch"),
        (["--orders", "nan,3"], "per shaft turn"),
        (["--bearing", "6205", "--report", "no/such/folder.html"], "does not exist"),
        (["--bearing", "6205", "--report", "report.csv"], "ending in .html"),
        (["--baseline", "missing.wav"], "The baseline cannot be used"),
        (["--geometry", "6205"], "use --bearing"),
    ],
)
def test_bad_options_are_explained(pump, options, message):
    error = diagnose(pump, "--rpm", 1760, *options).exception
    assert isinstance(error, UserError)
    assert message in str(error)


def test_a_report_never_replaces_a_recording(pump):
    before = pump.read_bytes()
    assert diagnose(*RIG, "--report", pump, pump).exit_code == 1
    assert pump.read_bytes() == before


def test_the_page_stands_alone_and_needs_no_heavy_import(pump, tmp_path):
    code = (
        "import sys; from bearingdx.cli import app; app(sys.argv[1:], standalone_mode=False);"
        "print({'torch', 'plotly', 'numba', 'sklearn', 'scipy.signal'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, "diagnose", pump, *RIG, "--report", tmp_path / "r.html"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert (lines[0], lines[-1]) == ("pump.csv: outer", "set()")
    page = Page(tmp_path / "r.html")
    assert "Damaged outer race" in page.text
    assert "private" not in page.text
    assert not page.links
    assert "polyline" in page.tags
    assert "script" not in page.tags


def test_several_files_give_a_dated_trend_and_survive_a_bad_one(tmp_path):
    late = save(tmp_path / "a 2025-03-09.csv", "inner", clip=0.4)
    early = save(tmp_path / "b 2025-03-01.csv", ())
    (tmp_path / "bad.csv").write_text("no numbers")
    files, page = [late, tmp_path / "bad.csv", early], tmp_path / "r.html"
    result = diagnose(*files, *RIG, "--json", "--report", page)
    assert result.exit_code == 1
    assert [entry.get("verdict") for entry in json.loads(result.stdout)] == ["inner", None, "none"]
    text = Page(page).text
    assert "Inner race: 1 of 2 recordings (a 2025-03-09.csv)" in text
    assert all(words in text for words in ("Days, from the dates", "clipped", "bad.csv"))
    assert re.search(r"03-01.csv +acc +none", diagnose(late, early, *RIG).stdout)


def test_names_stay_text(tmp_path):
    names, channel = ["=SUM(A1) <i>&amp;{{ 7*7 }}.csv", "@b.csv"], "+cmd <img src=x>\x1b[2J"
    files = [save(tmp_path / name, "outer", channel) for name in names]
    result = diagnose(*files, *RIG, "--report", tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert "\x1b" not in result.stdout
    assert not page.tags & {"i", "img"}
    assert names[0] in page.text
    assert "+cmd <img src=x>" in page.text
    (link,) = page.links
    rows = list(csv.DictReader(io.StringIO(unquote(link.partition(",")[2], "utf-8-sig"))))
    assert [row["file"] for row in rows] == [f"'{name}" for name in names]
    assert rows[0]["channel"].startswith("'+cmd")


def record(folder, recordings):
    """A WAV file for each name, from its faults or from its samples."""
    for name, what in recordings.items():
        x = what if isinstance(what, np.ndarray) else simulate(what, 1.5, rng=0)
        wavfile.write(folder / name, 12_000, x)
    return [folder / name for name in recordings]


def reported(folder, recordings):
    """What the command prints for some recordings, and its page."""
    result = diagnose(*record(folder, recordings), *RIG, "--report", folder / "r.html")
    assert result.exit_code == 0, result.output
    return result.stdout, Page(folder / "r.html")


def top(page):
    return page.text.split("Strikes per shaft turn")[1].split("Depth of each")[0]


@pytest.mark.parametrize("names", [("week11.wav", "week9.wav"), ("pump_a.wav", "pump_b.wav")])
def test_a_sound_last_file_hides_no_damage_and_undated_files_are_no_trend(tmp_path, names):
    printed, page = reported(tmp_path, dict(zip(names, ["outer", ()], strict=True)))
    assert printed.startswith(f"Damaged outer race\nOuter race: 1 of 2 recordings ({names[0]})")
    assert "Damaged outer race" in top(page)
    assert "Trend" not in page.text
    overview = (tmp_path / "r.html").read_text("utf-8").split("All recordings")[0]
    assert "<circle" in overview
    assert "<polyline" not in overview


def test_dated_files_of_several_pumps_are_no_trend(tmp_path):
    _, page = reported(tmp_path, {"a_2025-03-01.wav": "outer", "b_2025-03-02.wav": "outer"})
    assert "several machines" in page.text
    assert "Trend" not in page.text
    assert "since" not in top(page)


def test_the_summary_keeps_a_second_fault(tmp_path):
    printed, page = reported(tmp_path, {"1.wav": {"outer": 1, "inner": 1.5}, "2.wav": "outer"})
    for text in (printed, top(page)):
        assert "Damaged outer race and inner race" in text
        assert "Inner race: 1 of 2 recordings (1.wav)" in text


def test_a_series_is_cleared_only_if_every_file_is(tmp_path):
    sound = record(tmp_path, {"1.wav": (), "2.wav": ()})
    assert diagnose(*sound, *RIG).stdout.startswith("No fault found\n")
    short = record(tmp_path, {"0.wav": simulate((), 0.5, rng=0)})
    assert diagnose(*short, *sound, *RIG).stdout.startswith("Unclear\n")
    assert diagnose(tmp_path / "missing.wav", *sound, *RIG).stdout.startswith("Unclear\n")


def test_day_first_names_keep_the_order_given(tmp_path):
    names = {"12-02-2004_10-30.wav": (), "16-02-2004_06-12.wav": "outer"}
    printed, page = reported(tmp_path, names)
    assert "in the order given" in page.text
    assert "Days, from" not in page.text
    for text in (printed.split("verdict")[1], page.text.split("All recordings")[1]):
        assert text.index("12-02-2004") < text.index("16-02-2004")


def test_a_trend_shows_its_dates_and_leaves_out_a_stopped_machine(tmp_path):
    hiss = 1e-3 * np.random.default_rng(0).standard_normal(18_000, np.float32)
    days = {"20250304.wav": hiss, "20250302.wav": "outer", "20250301.wav": ()}
    days["20250303.wav"] = "outer"
    printed, page = reported(tmp_path, days)
    for text in (printed, page.text):
        assert "Outer race: 2 of 3 recordings, and every one since 2025-03-02." in text
        assert "seems stopped: 20250304.wav" in text
        assert all(f"2025-03-0{day}" in text for day in range(1, 5))
    assert "Trend" in page.text
    entries = json.loads(diagnose(*record(tmp_path, days), *RIG, "--json").stdout)
    assert [entry["stopped"] for entry in entries] == [True, False, False, False]


@pytest.mark.parametrize("faults", ["outer", ()])
def test_a_running_machine_in_a_smaller_unit_is_not_called_stopped(tmp_path, faults):
    faint = simulate(faults, 1.5, rng=0) / 1000
    printed, _ = reported(tmp_path, {"a.wav": (), "b.wav": (), "c.wav": faint})
    assert "stopped" not in printed


def test_the_ims_run_to_failure_is_an_outer_race(real_data):
    files = sorted((real_data / "ims").glob("2004.*"))
    if len(files) < 30:
        pytest.skip("needs the IMS recordings")
    options = ["--rpm", 2000, "--bearing", "IMS", "--fs", 20_480, "--channel", 0]
    summary = diagnose(*files, *options).stdout.split("\n\n")[0]
    assert summary.startswith("Damaged outer race\n")
    assert "every one since 2004-02-16" in summary
    assert summary.endswith("seems stopped: 2004.02.19.06.22.39.")


def test_the_report_shows_the_thresholds_and_reads_well(tmp_path):
    noise = np.random.default_rng(0).standard_normal(48_000)
    outer_hz = Machine().bearing.frequencies_hz(1760).outer
    passing = np.cos(2 * np.pi * outer_hz * np.arange(48_000) / 12_000)
    (file,) = record(tmp_path, {"sound.wav": noise * np.sqrt(1 + 0.3 * passing)})
    found = json.loads(diagnose(file, *RIG, "--json", "--report", tmp_path / "r.html").stdout)
    case = found["evidence"][0]
    text = Page(tmp_path / "r.html").text
    assert case["lines"]
    assert case["score"] < case["score_needed"]
    assert f"{case['score']:.2f} (needs {case['score_needed']:.2f})" in text
    assert not re.search(r"(?i)channel:? (channel|column)", text + diagnose(file, *RIG).stdout)
    assert found["kurtosis"] == pytest.approx(3 * (1 + 0.3**2 / 2), abs=0.1)
    glossary = (book_root() / "book/manual/glossary.md").read_text("utf-8")
    assert "3 for Gaussian noise" in text
    assert "3 for Gaussian noise" in " ".join(glossary.split())


def test_a_report_replaces_only_a_report(pump, tmp_path):
    page = tmp_path / "r.html"
    for _ in range(2):
        assert diagnose(pump, *RIG, "--report", page).exit_code == 0
    ours = page.read_text("utf-8")
    for mine in ("<p>My notes</p>", f"{ours}<p>My notes</p>", ""):
        page.write_text(mine, "utf-8")
        assert "did not write it" in str(diagnose(pump, *RIG, "--report", page).exception)
        assert page.read_text("utf-8") == mine
    page.write_bytes(pump.read_bytes())
    assert "inputs" in str(diagnose(page, *RIG, "--report", page).exception)
    assert page.read_bytes() == pump.read_bytes()


def test_a_report_of_the_first_release_may_be_replaced(pump, tmp_path):
    page = tmp_path / "r.html"
    page.write_text(FIRST_REPORT, "utf-8")
    assert diagnose(pump, *RIG, "--report", page).exit_code == 0
    assert "Damaged outer race" in Page(page).text


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("2004.02.14.12.32.39", "2004-02-14 12:32:39"),
        ("p1_20250301T0600.wav", "2025-03-01 06:00"),
        ("2025-03-02/pump.wav", "2025-03-02"),
        ("2025-03-02/2025-03-02_0600.wav", "2025-03-02 06:00"),
        ("pump12_2025-03-01_1450rpm.wav", "2025-03-01"),
        ("decanter_2025-03-01.wav", "2025-03-01"),
        ("monday.csv", None),
        ("20259999.csv", None),
        ("serial_9920250301.csv", None),
        ("2025-03-01_to_2025-04-01.csv", None),
    ],
)
def test_dates_in_names(name, time):
    found = read_date(name)
    assert (found and found.time) == (time and datetime.fromisoformat(time))


TIMES = st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1))
MARKS = ["-", "_", ".", " ", ""]


@given(TIMES, st.sampled_from(MARKS), st.sampled_from([*MARKS, "T"]))
def test_a_year_first_date_is_read_back(time, mark, gap):
    name = time.strftime(f"pump_%Y{mark}%m{mark}%d{gap}%H{mark}%M{mark}%S.wav")
    assert read_date(name) == (time.replace(microsecond=0), "pump_.wav")


@pytest.mark.parametrize("order", ["%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%B-%d-%Y"])
def test_a_year_last_date_is_never_read_with_its_time_as_month_and_day(order):
    for start, mark, gap in itertools.product(["", "pump", "pump_"], MARKS, MARKS):
        pattern = f"{start}{order.replace('-', mark)}{gap}%H{mark}%M.wav"
        name = datetime(2004, 2, 12, 10, 30).strftime(pattern)
        assert read_date(name) is None, name


def run_up_with_tachometer(folder):
    """A speed that doubles, three pulses a turn, and two sensors of which one hears the fault."""
    t = np.arange(48_000) / 12_000
    turns = 15 * t + 15 * t**2 / 8
    strikes = np.interp(np.arange(1, turns[-1] * 3.585) / 3.585, turns, t)
    rng = np.random.default_rng(0)
    far, near = 0.1 * rng.standard_normal((2, len(t)))
    near += ring(strikes, rng.lognormal(0, 0.1, len(strikes)), 3000, 0.04, len(t), 12_000)
    table = np.c_[t, far, 5.0 * ((3 * turns) % 1 < 0.2), near]
    np.savetxt(folder / "run.csv", table, "%.7f", ",", header="time,far,pulse,near", comments="")
    return folder / "run.csv"


@pytest.mark.parametrize("channels", [["all"], ["far", "near"], ["near", "near"]])
@pytest.mark.parametrize("bearing", [[], ["--bearing", "6205"], ["--bearing", "nu 210"]])
def test_a_tachometer_and_several_channels_give_one_verdict(tmp_path, channels, bearing):
    options = [word for name in channels for word in ("--channel", name)]
    options += ["--tach", "pulse", "--pulses", 3, "--json", "--report", tmp_path / "r.html"]
    found = json.loads(diagnose(run_up_with_tachometer(tmp_path), *options, *bearing).stdout)
    assert (found["verdict"], found["channel"], found["rpm_measured"]) == ("outer", "near", True)
    assert "pulse" not in found["channels"]
    assert found["rpm_range"] == pytest.approx([900, 1800], rel=0.03)
    assert "Damaged outer race" in Page(tmp_path / "r.html").text


def test_a_wrong_number_of_pulses_names_no_other_part(tmp_path):
    options = ["--tach", "pulse", "--pulses", 2, "--channel", "near", "--bearing", "6205", "--json"]
    found = json.loads(diagnose(run_up_with_tachometer(tmp_path), *options, "--rpm", 1350).stdout)
    assert found["verdict"] == "unclear"
    assert "Check its pulses" in found["notes"][0]


def test_a_file_that_shows_no_speed_still_gets_a_report(tmp_path):
    noise = np.random.default_rng(1).standard_normal(24_000)
    files = record(tmp_path, {"a.wav": noise, "b.wav": "outer"})
    for some in (files[:1], files):
        result = diagnose(*some, "--bearing", "6205", "--report", tmp_path / "r.html")
        assert result.exit_code == 0, result.exception
    assert result.stdout.startswith("Damaged outer race")


def test_a_baseline_says_what_has_changed_and_since_when(tmp_path):
    def day(number, faults=(), gain=1, **changes):
        return gain * simulate(dict(faults), 2, Machine(**changes), rng=number)

    sound = record(tmp_path, {f"sound{k}.wav": day(k) for k in range(2)})
    days = [day(2), day(3, shaft_levels=(0.5, 0.02)), day(4, noise=0.3), day(5)]
    days += [day(6 + k, {"outer": 1.5**k}) for k in range(3)]
    days += [day(9, gain=1e-3, shaft_levels=())]
    files = record(tmp_path, {f"2026-01-0{k + 1}.wav": x for k, x in enumerate(days)})
    series = report.diagnose_files(reversed(files), 1750, "6205", baseline=sound)
    entries = series.entries[::-1]
    causes = [None, "shaft", "unknown", None, "bearing", "bearing", "bearing", None]
    assert [entry["change"]["cause"] for entry in entries] == causes
    assert [entry["alarm"] for entry in entries] == [cause is not None for cause in causes]
    assert [entry["stopped"] for entry in entries] == [False] * 7 + [True]
    assert series.trend[:3] == ("2026-01-05", 3, "rising")
    assert series.trend.slope_db == pytest.approx(20 * np.log10(1.5), abs=0.7)
    assert "every one since 2026-01-05. The change is the bearing's." in unescape(series.as_page())

    options = [*RIG, "--baseline", sound[0], "--report", tmp_path / "r.html"]
    assert "Alarm against the baseline" in diagnose(files[1], *options).stdout
    assert diagnose(files[-1], *options).stdout.startswith("2026-01-08.wav: stopped")
    assert json.loads(diagnose(files[0], *options, "--json").stdout)["alarm"] is False


def test_levels_at_another_speed_or_rate_are_not_compared(tmp_path):
    slow = simulate((), 2, Machine(rpm=900), rng=0)
    sound, faster = record(tmp_path, {"a.wav": slow, "b.wav": 4 * simulate((), 2, rng=1)})
    wavfile.write(tmp_path / "c.wav", 24_000, slow)
    series = report.diagnose_files([faster, tmp_path / "c.wav"], bearing="6205", baseline=sound)
    assert series.entries[0]["alarm"] is False
    assert "has this speed" in series.entries[0]["change"]["reason"]
    assert "Record both in the same way" in series.entries[1]["error"]


def test_ims_against_its_first_day(real_data):
    files = sorted((real_data / "ims").glob("2004.*"))
    first_day = [file for file in files if file.name < "2004.02.13"]
    series = report.diagnose_files(files, 2000, "IMS", fs=20_480, channels=0, baseline=first_day)
    expected = ["2004.02.16.05" < file.name < "2004.02.19" for file in files]
    assert [entry["alarm"] for entry in series.entries] == expected
    assert (series.trend.onset, series.trend.direction) == ("2004-02-16 05:02:39", "rising")


def test_many_files_give_the_same_on_workers(tmp_path, monkeypatch):
    files = record(tmp_path, {f"{k}.wav": [(), "inner"][k % 2] for k in range(24)})
    monkeypatch.setenv("BEARINGDX_WORKERS", "2")
    entries = report.diagnose_files([*files, tmp_path / "lost.wav"], 1750, "6205").entries
    assert entries[:2] == report.diagnose_files(files[:2], 1750, "6205").entries
    assert entries[-1]["error"] == "lost.wav: no such file."
