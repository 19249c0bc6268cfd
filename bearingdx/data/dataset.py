"""What a data set is: a table of recordings, and a way to read each row."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bearingdx.data.download import Remote, fetch, find
from bearingdx.errors import UserError, check_choice
from bearingdx.signal.geometry import Orders

if TYPE_CHECKING:
    import pandas as pd

UNKNOWN_ORDERS = Orders(math.nan, math.nan, math.nan, math.nan)


@dataclass(frozen=True, eq=False)
class Recording:
    """One unbroken signal, with its row of the table of recordings.

    Attributes
    ----------
    samples : array, shape (n_samples,)
    fs : float
        Its true sample rate, in Hz.
    name : str
        Its file, or its place in one.
    simulated : bool
    label, fault, load, bearing, rpm, orders, columns
        Those of its `State`.
    """

    samples: NDArray[np.float32]
    fs: float
    label: str
    fault: str
    load: float
    name: str
    bearing: str
    rpm: float
    simulated: bool = False
    orders: Orders = UNKNOWN_ORDERS
    columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def row(self) -> dict[str, Any]:
        """Its row of `Dataset.table`."""
        return {
            "rig": "",
            "signal_id": self.name,
            "recording_id": self.name,
            "bearing_id": self.bearing,
            "native_label": self.label,
            "fault_type": self.fault,
            "fs": self.fs,
            "n_samples": len(self.samples),
            "speed_rpm": self.rpm or math.nan,
            "bpfi": self.orders.inner,
            "bpfo": self.orders.outer,
            "bsf": self.orders.ball / 2,
            "ftf": self.orders.cage,
            "load": self.load,
            "load_unit": "",
            "channel": "",
            **self.columns,
        }


@dataclass(frozen=True)
class State:
    """What some recordings have in common: one class, on one bearing, at one condition.

    Attributes
    ----------
    label : str
        The class, such as ``inner_race_007``.
    fault : str
        The damaged part: ``healthy``, ``inner_race``, ``outer_race``, ``ball``, and so on.
    load : float
        The operating condition, in the data set's unit.
    rpm : float
        Nominal shaft speed; 0 if unknown.
    bearing : str
        Names the physical bearing, where that is known.
    files : tuple of Remote
        What must be on disk to read it.
    fs : float
        The sample rate of those files in Hz; 0 if they state it themselves.
    orders : Orders
        Strikes per turn of the shaft for each kind of fault; NaN where unknown.
    columns : dict
        The table's other columns, such as ``rig``, ``recording_id`` and ``channel``.
    """

    label: str
    fault: str
    load: float = 0
    rpm: float = 0
    bearing: str = ""
    files: tuple[Remote, ...] = ()
    fs: float = 0
    orders: Orders = UNKNOWN_ORDERS
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)

    def recording(
        self, samples: ArrayLike, fs: float, name: str, *, simulated: bool = False, **columns: str
    ) -> Recording:
        """A recording of this state.

        Parameters
        ----------
        samples : array, shape (n_samples,)
            One channel.
        fs : float
            Its sample rate, in Hz.
        name : str
            Tells it from the data set's other recordings.
        simulated : bool
        **columns : str
            Cells of the table that are its own, such as ``recording_id``.

        Returns
        -------
        Recording
        """
        x = np.asarray(samples, dtype=np.float32)
        if x.squeeze().ndim > 1:
            raise UserError(
                f"{name} has the shape {x.shape}, and a recording is one channel. "
                "Make a recording of each, with the same recording_id."
            )
        if not np.isfinite(x).all():
            raise UserError(f"{name} holds NaN or infinite samples.")
        labels = (self.label, self.fault, self.load, name, self.bearing, self.rpm)
        return Recording(
            x.ravel(), fs, *labels, simulated, self.orders, {**self.columns, **columns}
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    """A set of labelled recordings.

    Attributes
    ----------
    name : str
        Also the ``rig`` of each recording that names no other.
    title : str
        As tables and figures name it. For simulated data it says so.
    fs : float
        The set's sample rate in Hz. Recordings at another are resampled before they are cut up.
    states : tuple of State
        In the order of the classes.
    read : callable
        Takes a state and the paths of its files, and gives its recordings.
    load_unit : str
        Such as "hp" or "rpm"; empty if unknown.
    credit : str
        Its makers and their terms.
    simulated : bool
    """

    name: str
    title: str
    fs: float
    states: tuple[State, ...] = field(repr=False)
    read: Callable[[State, list[Path]], Iterable[Recording]] = field(repr=False)
    load_unit: str = ""
    credit: str = field(default="", repr=False)
    simulated: bool = False

    @property
    def classes(self) -> list[str]:
        """The labels, in order."""
        return list(dict.fromkeys(state.label for state in self.states))

    @property
    def loads(self) -> list[float]:
        """The operating conditions."""
        return sorted({state.load for state in self.states})

    def select(self, loads: Iterable[float] = (), classes: Iterable[str] = ()) -> list[State]:
        """Some of its states.

        Parameters
        ----------
        loads : numbers
            In `load_unit`. Empty means all.
        classes : names
            Labels, or faults. Empty means all.

        Returns
        -------
        list of State
        """
        loads = list(loads) or self.loads
        classes = list(classes) or self.classes
        names = dict.fromkeys(self.classes + [state.fault for state in self.states])
        unit = f" ({self.load_unit})" if self.load_unit else ""
        for load in loads:
            check_choice(f"{self.name} load{unit}", load, self.loads)
        for name in classes:
            check_choice(f"{self.name} class", name, names)
        at_loads = [state for state in self.states if state.load in loads]
        return [state for state in at_loads if state.label in classes or state.fault in classes]

    def on_disk(self, states: Iterable[State]) -> bool:
        """Whether these states can be read with no download.

        Parameters
        ----------
        states : list of State

        Returns
        -------
        bool
        """
        return all(find(file) for state in states for file in state.files)

    def recordings(
        self, states: Iterable[State] | None = None, *, insist: bool = True
    ) -> list[Recording]:
        """Read some states, downloading just the files that they lack.

        Parameters
        ----------
        states : list of State, optional
            By default, all.
        insist : bool
            If false, a host that lately failed to answer is not tried again.

        Returns
        -------
        list of Recording
        """
        found: list[Recording] = []
        for state in self.states if states is None else states:
            paths = [fetch(file, insist=insist) for file in state.files]
            try:
                found += self.read(state, paths)
            except Exception as error:  # a parser may raise anything on a damaged file
                if not paths:
                    raise
                raise UserError(
                    f"{', '.join(map(str, paths))} is cut off or damaged ({error}). "
                    f"Delete it, and `bearingdx data {self.name}` will download it again."
                ) from error
        shared = {"rig": self.name, "load_unit": self.load_unit}
        return [replace(one, columns={**shared, **one.columns}) for one in found]

    def table(self) -> "pd.DataFrame":
        """The table of recordings. It reads them all.

        Returns
        -------
        DataFrame
            One row per signal, with the columns that the manual's page on data lists.
        """
        import pandas as pd

        return pd.DataFrame([recording.row for recording in self.recordings()])
