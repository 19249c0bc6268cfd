"""The benchmark's tasks. A change to any of a task's runs must raise its version."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from bearingdx.data.catalogue import Data, open_dataset
from bearingdx.errors import UserError, check_choice
from bearingdx.experiment.presets import preset
from bearingdx.experiment.spec import Spec, grid

REPEATS = 3
LEVELS_DB = range(10, -11, -2)
RIGS = ("cwru", "jnu_faults", "mfpt", "ims", "hit_sm", "adi")
FOUR_STATES = ("healthy", "inner_race", "outer_race", "ball")
PER_RECORDING = "balanced_accuracy_per_recording"


@dataclass(frozen=True)
class BenchmarkTask:
    """A task of the benchmark, with the training that all entrants share on it.

    Attributes
    ----------
    name : str
    version : int
        Scores compare only within one version.
    cases : tuple of Spec
        One for each load, speed, set of bearings or rig that takes its turn. The model in them is
        only a placeholder.
    metric : str
        The score, in percent.
    repeats : int
        Of each case, each with its own seed.
    rotates : bool
        Whether each repeat also has its own fold.
    """

    name: str
    version: int
    cases: tuple[Spec, ...]
    metric: str = "accuracy"
    repeats: int = REPEATS
    rotates: bool = True

    @property
    def runs(self) -> list[Spec]:
        """Every repeat of every case."""
        return [
            case.but(seed=case.seed + k, fold=k if self.rotates else case.fold)
            for case in self.cases
            for k in range(self.repeats)
        ]

    def but(self, **changes: Any) -> "BenchmarkTask":
        """A variant, with some fields of every case changed. It has the version 0.

        Parameters
        ----------
        **changes
            Fields of a `Spec`.

        Returns
        -------
        BenchmarkTask
        """
        return replace(self, version=0, cases=tuple(case.but(**changes) for case in self.cases))


def _tasks() -> list[BenchmarkTask]:
    common = preset("sparrow", tenths=(8, 0, 2), decimate=True)  # AdamW, cosine, fresh noise
    cwru = common.but(data="cwru")
    jnu = common.but(data="jnu_faults", window=2048, batch_size=32)

    noise = cwru.but(load=0, scaling="global", snr_db=(-12, 10), test_snrs_db=LEVELS_DB, steps=1500)
    new_load = cwru.but(
        split="condition", load=0, hop=256, augment=["speed", "equalise"], steps=600
    )
    new_speed = jnu.but(split="condition", load=600, labels="fault", hop=256, snr_db=-4)
    new_speed = new_speed.but(augment=["shuffle"], steps=1200)
    fault_and_speed = jnu.but(scaling="global", snr_db=-8, augment=["speed"], steps=2000)
    few_shot = cwru.but(load=0, per_class=5, hop=cwru.window, test_loads=[1, 2, 3], steps=300)

    one_second = common.but(labels="fault", balance=True, batch_size=16)
    one_second = one_second.but(augment=["speed", "swap_path"])
    new_bearing = one_second.but(data="cwru", split="bearing", window=12_000, hop=1500)
    new_bearing = new_bearing.but(scaling="global", steps=200)
    # The rigs' common rate is 9 kHz, and the shortest recordings last one second.
    new_machine = one_second.but(data=RIGS, split="rig", window=9000, hop=4500, steps=300)

    return [
        BenchmarkTask("noise", 1, (noise,)),
        BenchmarkTask("coloured_noise", 1, (noise.but(noise="pink"),)),
        BenchmarkTask("impulsive_noise", 1, (noise.but(noise="impulsive"),)),
        BenchmarkTask("new_load", 1, (*grid(new_load, load=[0, 1, 2, 3]),)),
        BenchmarkTask("new_speed", 1, (*grid(new_speed, load=[600, 800, 1000]),)),
        BenchmarkTask("fault_and_speed", 1, (fault_and_speed,)),
        BenchmarkTask("few_shot", 1, (few_shot,)),
        BenchmarkTask("new_bearing", 1, (*grid(new_bearing, fold=range(3)),), "f1", rotates=False),
        BenchmarkTask(
            "new_machine",
            1,
            (*grid(new_machine, fold=range(len(RIGS))),),
            PER_RECORDING,
            repeats=1,
            rotates=False,
        ),
    ]


TASKS = {task.name: task for task in _tasks()}
ON_ANY_DATA = ("noise", "coloured_noise", "impulsive_noise", "few_shot")
COLUMN_HELD_OUT = {"new_load": "load", "new_speed": "speed_rpm", "new_bearing": "bearing"}


def tasks_named(names: Sequence[str | BenchmarkTask], data: Data | None) -> list[BenchmarkTask]:
    """Some tasks, as they are or moved to other data."""
    for name in names:
        if not isinstance(name, BenchmarkTask):
            check_choice("task", name, TASKS)
    tasks = [TASKS[name] if isinstance(name, str) else name for name in names]
    tasks = list({task.name: task for task in tasks}.values())
    return tasks if data is None else [_moved(task, data) for task in tasks]


def _moved(task: BenchmarkTask, data: Data) -> BenchmarkTask:
    """The task's noise, windows and training on other data, whose units may vary between files."""
    first = task.cases[0]
    if task.name == "new_machine":  # the data is one more rig, and the only one that is held out
        others = [rig for rig in RIGS if rig != data]
        faults = {state.fault for state in open_dataset(data).states}
        if not faults & {*FOUR_STATES}:
            raise UserError(f"new_machine needs a fault_type among {', '.join(FOUR_STATES)}.")
        case = first.but(data=[data, *others], classes=FOUR_STATES)
        return replace(task, version=0, cases=(case,))
    if task.name == "fault_and_speed":
        raise UserError("fault_and_speed has JNU's own classes, so it cannot move to other data.")
    split = COLUMN_HELD_OUT.get(task.name, "recording")
    case = first.but(data=data, load=None, test_loads=(), scaling="window", split=split)
    case = case.but(labels="fault", hop=max(case.hop, case.window // 2))
    return replace(task, version=0, cases=(case,), rotates=True)
