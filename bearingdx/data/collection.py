"""The data sets of the ``bearing-datasets`` package, by name. That package downloads them."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.table import NOT_GIVEN, NUMBERS, state_of
from bearingdx.data.windows import common_rate
from bearingdx.errors import MissingData, UserError, check_choice

if TYPE_CHECKING:
    import pandas as pd

PREFIX = "bd:"  # asks for that package's set, where one of ours has the same name
COLUMNS = ("native_label", "fault_type", "bearing_id", "channel", "load_unit", *NUMBERS)
MORE_COLUMNS = ("operating_condition", "run_id", "fault_origin")  # that a split may hold out
NO_VALUE = (*NOT_GIVEN, "none")  # that package's word for it


def collection_names() -> list[str]:
    """The sets that the package lists, and any others in its folder. Empty if it is absent."""
    if not find_spec("bearing_datasets"):
        return []
    import bearing_datasets

    root, _ = bearing_datasets.get_root()
    built = [path.parent.name for path in root.glob("*/manifest.json")] if root else []
    return sorted({*bearing_datasets.list_datasets(), *built})


def collection_dataset(name: str, channel: str | int | None = None) -> Dataset:
    """One channel of a set that has been built. Recordings of an unknown state are left out."""
    import bearing_datasets

    try:
        built = bearing_datasets.open(name)
    except (FileNotFoundError, ValueError) as error:
        raise MissingData(f"The data set {name} is not on disk: {error}.") from None
    table = built.metadata()
    table = table[table["fault_type"] != "unknown"]
    if table.empty:
        raise UserError(f"{name} does not say what state its machines are in, so it has no class.")
    table = table[table["channel"] == _choose_channel(table, channel)]

    if "speed_rpm" in table:  # the direction does not matter
        table = table.assign(speed_rpm=table["speed_rpm"].abs())

    signals: dict[State, list[dict[str, Any]]] = {}
    for row in table.to_dict("records"):
        cells = {column: _cell(row[column]) for column in COLUMNS + MORE_COLUMNS if column in row}
        given = {column: cell for column, cell in cells.items() if cell.lower() not in NO_VALUE}
        signals.setdefault(state_of(given), []).append(row)

    def read(state: State, _: list[Path]) -> Iterator[Recording]:
        for row in signals[state]:
            samples = built.signal(row["signal_id"])
            yield state.recording(
                samples, row["fs"], row["signal_id"], recording_id=row["recording_id"]
            )

    units = {state.columns.get("load_unit", "") for state in signals}
    return Dataset(
        name=name,
        title=f"{name} (bearing-datasets)",
        fs=common_rate(table["fs"].tolist()),
        states=tuple(signals),
        read=read,
        load_unit=units.pop() if len(units) == 1 else "",
        credit=built.cite(),
    )


def _cell(value: Any) -> str:
    """As text. Four decimals cannot be taken for a mark of thousands, as three can."""
    return f"{value:.4f}" if isinstance(value, float) else str(value)


def _choose_channel(table: "pd.DataFrame", asked: str | int | None) -> str:
    """By default, the accelerometer that is most often at the fault.

    It is the same for every recording. Were it to follow the fault, it would give the class away.
    """
    names = list(dict.fromkeys(table["channel"]))
    if asked is not None:
        by_index = {str(index): name for index, name in enumerate(names)}
        chosen = asked if asked in names else by_index.get(str(asked), asked)
        check_choice("channel", chosen, names)
        return str(chosen)
    if "quantity" in table and (table["quantity"] == "acceleration").any():
        table = table[table["quantity"] == "acceleration"]
    channels = table.groupby("channel", sort=False, observed=True)["sensor_at_fault"]
    counts = channels.agg(["size", "sum"])
    return counts[counts["size"] == counts["size"].max()]["sum"].idxmax()
