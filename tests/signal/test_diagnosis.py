import json
import re
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearingdx.data import open_dataset, read
from bearingdx.data.fleet import TRAITS, random_case, with_traits
from bearingdx.data.simulator import Machine, ring, simulate
from bearingdx.errors import UserError
from bearingdx.signal import BEARINGS, Bearing, diagnose
from bearingdx.signal.diagnosis import PARTS, as_orders
from bearingdx.signal.diagnosis.bearings import what_it_fixes
from bearingdx.signal.diagnosis.scorer import scorers

FS = 12_000
T = np.arange(3 * FS) / FS
NOISE = np.random.default_rng(0).standard_normal(len(T))
PUMP = Machine(Bearing(11, 7.1, 38, 12), rpm=1480, gear_level=0.5, stray_per_s=2)


def strikes(hz):
    """Exactly periodic impacts of unit power."""
    times = np.arange(0.01, T[-1], 1 / hz)
    x = ring(times, np.ones(len(times)), 3000, 0.05, len(T), FS)
    return x / x.std()


def tone(hz):
    return np.sin(2 * np.pi * hz * T + hz)


@pytest.mark.parametrize("fault", PARTS)
@pytest.mark.parametrize("error", [0.975, 1.025])
def test_names_each_fault_and_finds_the_true_speed(fault, error):
    found = diagnose(simulate({fault: 2}, 4, PUMP, rng=1), FS, PUMP.rpm * error, PUMP.bearing)
    assert (found.verdict, found.also) == (fault, ())
    if fault != "cage":  # its many lines would suit a slower shaft better
        assert (found.rpm_measured, found.rpm) == (True, pytest.approx(PUMP.rpm, rel=0.003))
    true_hz = getattr(PUMP.bearing.frequencies_hz(PUMP.rpm), fault)
    assert found.evidence[0].found_hz == pytest.approx(true_hz, rel=0.01)


@pytest.mark.parametrize("fault", ["inner", "outer"])
@pytest.mark.parametrize("harmonic", [1, 2])
@pytest.mark.parametrize("taken_for", ["inner", "outer", "ball"])
def test_a_speed_that_moves_the_lines_onto_another_rate_names_no_part(fault, harmonic, taken_for):
    orders = PUMP.bearing.orders._asdict()
    factor = harmonic * orders[fault] / orders[taken_for]
    found = diagnose(simulate({fault: 2}, 3, PUMP, rng=1), FS, factor * PUMP.rpm, PUMP.bearing)
    assert (found.verdict, found.rpm_measured) == (
        (fault, True) if factor == 1 else ("unclear", False)
    )
    if harmonic == 1 and factor != 1:
        said_rpm = float(re.search(r"at (\d+) rpm", found.reason)[1])
        assert said_rpm == pytest.approx(PUMP.rpm, rel=0.01)


@pytest.mark.parametrize("fault", ["inner", "outer"])
@pytest.mark.parametrize("rpm", [500, 1480, 3400])
def test_either_the_speed_or_the_geometry_is_enough(fault, rpm):
    machine = replace(PUMP, rpm=rpm, gear_level=0.2)
    x = simulate({fault: 2}, 6000 / rpm, machine, rng=4)
    found = diagnose(x, FS, bearing=machine.bearing)
    assert (found.verdict, found.rpm) == (fault, pytest.approx(rpm, rel=0.005))
    for unknown in (None, "NU 210"):
        found = diagnose(x, FS, 1.02 * rpm, unknown)
        assert (found.verdict, found.orders) == (fault, None)


def test_with_no_speed_a_knock_each_turn_is_no_race_and_noise_gives_no_speed():
    found = diagnose(strikes(25) + 3 * tone(25) + tone(50) + NOISE, FS, bearing="6205")
    assert found.verdict == "unclear"
    found = diagnose(NOISE, FS, bearing="6205")
    assert (found.verdict, found.rpm_measured) == ("unclear", False)
    json.dumps(found.as_dict(), allow_nan=False)


@pytest.mark.parametrize("change", [0.2, -0.3])
@pytest.mark.parametrize("fault", ["inner", "outer", ()])
def test_a_run_up_is_followed(fault, change):
    x = simulate(fault, 4, replace(PUMP, run_up=change), rng=5)
    found = diagnose(x, FS, PUMP.rpm, PUMP.bearing)
    assert found.verdict == (fault or "none")
    ends = PUMP.rpm * (1 + abs(change) * np.array([-0.5, 0.5]))
    assert found.rpm_range == pytest.approx(ends, rel=0.02)


def test_one_channel_that_hears_the_fault_is_enough():
    x = np.stack(
        [simulate(faults, 3, PUMP, rng=0) for faults in ({}, {"outer": 2}, {"outer": 0.1})]
    )
    found = diagnose(x * [[1000], [1], [1]], FS, PUMP.rpm, PUMP.bearing)
    assert (found.verdict, found.channel) == ("outer", 1)


@pytest.mark.parametrize(
    ("designation", "fixed"),
    [
        ("6309", "deep-groove ball bearing with a bore of 45"),
        ("6200-2RS", "deep-groove ball bearing with a bore of 10"),
        ("61803", "deep-groove ball bearing with a bore of 17"),
        ("NJ2212", "cylindrical roller bearing with a bore of 60"),
        ("22216 EK", "spherical roller bearing with a bore of 80"),
        ("30206", "tapered roller bearing with a bore of 30"),
    ],
)
def test_a_designation_fixes_the_kind_and_the_bore(designation, fixed):
    assert what_it_fixes(designation) == f"a {fixed} mm"


def test_a_long_recording_is_judged_as_a_short_one():
    machine = with_traits(replace(PUMP, fs=8000), ["waviness"], np.random.default_rng(3))
    for faults, verdict in [({}, "none"), ({"outer": 1}, "outer")]:
        x = simulate(faults, 300, machine, rng=0)
        assert diagnose(x, 8000, machine.rpm, machine.bearing).verdict == verdict


@pytest.mark.parametrize("has_tach", [False, True])
def test_a_long_recording_is_not_copied(has_tach):
    machine = replace(PUMP, rpm=3000, fs=8000)
    x = np.tile(simulate("outer", 20, machine, rng=0), 100)
    t = np.arange(len(x)) / machine.fs
    turns = 50 * t + 0.2 * np.sin(t / 2)
    tach = (turns % 1 < 0.3) if has_tach else None
    diagnose(x[:20_000], machine.fs, machine.rpm, machine.bearing)  # so that no import is counted
    tracemalloc.start()
    found = diagnose(x, machine.fs, machine.rpm, machine.bearing, tach=tach)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (found.verdict, bool(found.rpm_range)) == ("outer", has_tach)
    assert peak < 0.75 * x.nbytes


def test_depth_is_the_swing_of_the_bands_power():
    x = NOISE * np.sqrt(1 + 0.5 * tone(89.6))
    found = diagnose(x, FS, 1500, BEARINGS["6205"])
    assert found.evidence[0].lines[0].depth == pytest.approx(0.5, abs=0.1)
    assert found.verdict not in PARTS  # one smooth line is not a series of impacts


def test_lists_a_second_fault():
    found = diagnose(simulate({"inner": 3, "outer": 1.5}, 5, rng=2), FS, 1750, BEARINGS["6205"])
    assert {found.verdict, *found.also} == {"inner", "outer"}


def test_finds_impacts_without_slip_which_whitening_would_erase():
    assert diagnose(strikes(89.6) + 2 * NOISE, FS, 1500, BEARINGS["6205"]).verdict == "outer"


def test_sidebands_tell_a_ball_from_an_outer_race_of_the_same_rate():
    machine = Machine(Bearing(12, 0.2, 1), load_zone=0.5)
    assert machine.bearing.orders.ball == pytest.approx(machine.bearing.orders.outer)
    for fault in ("ball", "outer"):
        assert (
            diagnose(simulate(fault, 5, machine, rng=3), FS, 1750, machine.bearing).verdict == fault
        )


@pytest.mark.parametrize(
    "x",
    [
        pytest.param(strikes(25) + NOISE, id="a knock per turn"),
        pytest.param(strikes(75) + tone(25) + tone(50) + NOISE, id="three knocks per turn"),
        pytest.param(strikes(75) + NOISE, id="the same, with no tone to give the speed"),
        pytest.param(strikes(76.3 / 4) + tone(25) + NOISE, id="knocks of a slower shaft"),
        pytest.param(sum(tone(25 * k) for k in range(1, 80)) + 0.01 * NOISE, id="shaft harmonics"),
        pytest.param(tone(2000) + tone(2076.3) + 0.1 * NOISE, id="two tones that beat"),
        pytest.param(strikes(100) + tone(25.3) + NOISE, id="mains buzz"),
        pytest.param(np.random.default_rng(1).standard_t(2, len(T)), id="heavy tails"),
        pytest.param(NOISE * (T > 2), id="silence, then noise"),
    ],
)
def test_lookalikes_are_not_named(x):
    # This bearing's orders are all within 2% of a whole number: 4.95, 3.05 and 3.99.
    assert diagnose(x, FS, 1500, BEARINGS["6203"]).verdict in ("none", "unclear")


@pytest.mark.parametrize("rpm", np.linspace(900, 3000, 6))
def test_rounding_in_a_signal_without_noise_is_no_fault(rpm):
    sine = np.sin(0.3 * np.arange(8000))
    for x in (sine, np.round(32_767 * sine), T[:8000], np.r_[np.zeros(8000), 1]):
        assert diagnose(x, FS, rpm, PUMP.bearing).verdict in ("none", "unclear")


def test_sound_machines_are_mostly_cleared_and_seldom_accused():
    verdicts = []
    for seed in range(100, 180):
        x, machine, rpm = random_case(seed, None, [TRAITS[seed % len(TRAITS)]])
        verdicts.append(diagnose(x, machine.fs, rpm, machine.bearing).verdict)
    assert sum(verdict in PARTS for verdict in verdicts) <= 1
    assert verdicts.count("none") >= 55


def test_does_not_clear_what_it_cannot_see():
    wrong_geometry = diagnose(simulate("outer", 3, PUMP, rng=0), FS, 1480, (9.7, 7.3))
    assert wrong_geometry.verdict == "unclear"
    assert "too few" in diagnose(NOISE[:6000], FS, 1500, PUMP.bearing).reason
    locked = simulate("outer", 3, replace(PUMP, bearing=Bearing(10, 0.2, 1), slip=0), rng=0)
    assert diagnose(locked, FS, 1480, Bearing(10, 0.2, 1)).verdict == "unclear"  # at order 4


@settings(max_examples=8, deadline=None)
@given(st.integers(-25, 25), st.floats(-1000, 1000), st.floats(0.01, 100))
def test_units_of_amplitude_and_of_time_change_nothing(exponent, offset, pace):
    x = simulate("inner", 2, rng=0).astype(float)
    y = (x + offset) * 10.0**exponent
    kept = y.copy()
    found = diagnose(y, FS * pace, 1750 * pace, BEARINGS["6205"])
    assert (found.verdict, found.rpm / pace) == ("inner", pytest.approx(1750, rel=0.002))
    np.testing.assert_array_equal(y, kept)
    assert json.loads(json.dumps(found.as_dict(), allow_nan=False))["verdict"] == "inner"


def test_the_races_orders_give_the_other_two():
    orders = BEARINGS["6205"].orders
    assert as_orders(orders[:2]) == pytest.approx(orders)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": np.stack([NOISE, NOISE]).T}, "pass x.T"),
        ({"rpm": None, "bearing": None}, "Give the shaft's speed"),
        ({"rpm": None, "bearing": "6309"}, "fixes no rate"),
        ({"bearing": "big one"}, "Unknown bearing"),
        ({"tach": NOISE}, "not evenly spaced"),
        ({"tach": tone(25)[:100]}, "tachometer's shape"),
        ({"never_met": "mine"}, "Unknown rig"),
        ({"x": np.ones(9000)}, "constant"),
        ({"x": np.r_[NOISE, np.nan]}, "NaN"),
        ({"rpm": 25}, "turns of the shaft"),
        ({"rpm": float("nan")}, "positive"),
        ({"fs": 500}, "too fast"),
        ({"bearing": (3.6, 5.4)}, "larger"),
        ({"bearing": (162, 107, 141, 12)}, "per shaft turn"),
        ({"bearing": (5.4,)}, "per shaft turn"),
    ],
)
def test_refuses_bad_input(change, message):
    with pytest.raises(UserError, match=message):
        diagnose(**{"x": NOISE, "fs": FS, "rpm": 1500, "bearing": (5.4, 3.6)} | change)


def test_cwru(real_data):
    cwru, right, wrong = open_dataset("cwru"), 0, 0
    for recording in cwru.recordings(cwru.select([], [])):
        rpm = (1797, 1772, 1750, 1730)[int(recording.load)]
        found = diagnose(recording.samples, recording.fs, rpm, BEARINGS["6205"])
        truth = recording.fault.removesuffix("_race")
        assert not found.also
        assert truth in PARTS or found.verdict not in PARTS
        right += found.verdict == truth
        wrong += found.verdict in PARTS and found.verdict != truth
    assert right >= 25
    assert wrong <= 1


@pytest.mark.parametrize("never_met", ["adi", None])
def test_sound_bearings_of_the_analog_devices_rig(real_data, never_met):
    adi = open_dataset("adi_axes")
    axes = adi.recordings(adi.select([], ["healthy"]))
    verdicts = [
        diagnose(
            [r.samples for r in three], adi.fs, three[0].rpm, "ER-12K", never_met=never_met
        ).verdict
        for three in zip(axes[::3], axes[1::3], axes[2::3], strict=True)
    ]
    assert len(verdicts) == 42
    assert sum(verdict in PARTS for verdict in verdicts) <= 1
    assert never_met or verdicts.count("none") >= 26


def test_a_sound_motor_and_early_ims_are_not_accused(real_data):
    motor = real_data.parent / "cases/healthy_motor.wav"
    if motor.exists():
        signal = read(motor)
        assert diagnose(signal.samples, signal.fs, 1470, "6203").verdict == "none"
    ims = open_dataset("ims")
    for one in ims.recordings(ims.select([], ["healthy"])):
        assert diagnose(one.samples, one.fs, one.rpm, "IMS").verdict not in PARTS


@pytest.mark.parametrize(
    ("name", "options", "rpm", "bearing", "allowed"),
    [
        ("mfpt/InnerRaceFault_vload_1.mat", {}, 1500, "MFPT", ["inner"]),
        ("mfpt/OuterRaceFault_vload_1.mat", {}, 1500, "MFPT", ["outer"]),
        ("ims/2004.02.12.10.32.39", {"fs": 20480, "channel": 0}, 2000, "IMS", ["none", "unclear"]),
        ("ims/2004.02.14.12.32.39", {"fs": 20480, "channel": 0}, 2000, "IMS", ["none", "unclear"]),
        ("ims/2004.02.16.06.12.39", {"fs": 20480, "channel": 0}, 2000, "IMS", ["outer"]),
        ("ims/2004.02.18.16.32.39", {"fs": 20480, "channel": 0}, 2000, "IMS", ["outer"]),
    ],
)
def test_other_rigs_with_the_speed_off(real_data, name, options, rpm, bearing, allowed):
    if not (real_data / name).exists():
        pytest.skip(f"{name} is not in the data folder")
    signal = read(real_data / name, **options)
    for error in (0.98, 1, 1.02):
        assert (
            diagnose(signal.samples, signal.fs, rpm * error, BEARINGS[bearing]).verdict in allowed
        )


def test_the_stated_threshold_is_the_one_that_decides():
    outcomes = set()
    for number in range(60, 72):
        x, machine, rpm = random_case(number, [*PARTS, None][number % 5])
        found = diagnose(x, machine.fs, rpm, machine.bearing)
        for case in found.evidence:
            assert case.doubt or case.score >= case.score_needed
            outcomes.add((bool(case.doubt), case.score >= case.score_needed))
        assert found.verdict not in PARTS or not found.evidence[0].doubt
    assert outcomes >= {(True, False), (False, True)}


def test_each_rig_is_left_out_of_one_scorer_and_they_know_todays_features():
    rigs = set(scorers()[""].rigs)
    assert {name: set(one.rigs) for name, one in scorers().items()} == {
        name: rigs - {name} for name in ["", *rigs]
    }
    family = diagnose(NOISE, FS, 1500, "6205").evidence[0].family
    assert list(family.features()) == scorers()[""].features


@pytest.mark.parametrize(
    ("number", "trait", "words"),
    [(1_305_060, "belt", "a belt's"), (1_307_065, "gaps", "the logger")],
)
def test_a_belt_or_a_loggers_gaps_at_the_cages_rate_are_no_cage(number, trait, words, monkeypatch):
    shipped = scorers()[""]
    eager = shipped._replace(thresholds=shipped.thresholds._replace(to_name=0.2, to_clear=0.1))
    monkeypatch.setitem(scorers(), "", eager)  # so that only the veto stands in the way
    x, machine, rpm = random_case(number, None, [trait])
    found = diagnose(x, machine.fs, rpm, machine.bearing)
    case = found.evidence[0]
    assert (found.verdict, case.score > case.score_needed) == ("unclear", True)
    assert words in found.reason


@pytest.mark.parametrize("number", [500_028, 500_046, 500_419])
def test_a_drives_hum_at_the_outer_races_rate_is_no_fault_but_impacts_there_are(number):
    x, machine, rpm = random_case(number, None, ["drive_motor"])
    found = diagnose(x, machine.fs, rpm, machine.bearing)
    assert (found.verdict, "a motor's hum" in found.reason) == ("unclear", True)
    x = simulate({"outer": 30 * machine.noise}, len(x) / machine.fs, machine, rng=0)
    assert diagnose(x, machine.fs, rpm, machine.bearing).verdict == "outer"
