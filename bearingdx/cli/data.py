"""``bearingdx data``."""

from typing import Annotated

from typer import Argument


def data(
    name: Annotated[str | None, Argument(help="Download this data set and check it.")] = None,
) -> None:
    """List the data sets and what is on disk, or download one."""
    from bearingdx.data import datasets, open_dataset
    from bearingdx.data.download import find
    from bearingdx.settings import data_dir

    if name is not None:
        dataset = open_dataset(name)
        lengths = [len(r.samples) for state in dataset.states for r in dataset.recordings([state])]
        print(
            f"{dataset.title}: {len(lengths)} recordings, {sum(lengths):,} samples, all readable."
        )
        return print(dataset.credit)
    print(f"Data folder: {data_dir()}")
    for dataset in datasets().values():
        files = {file for state in dataset.states for file in state.files}
        here = (
            f"{sum(bool(find(f)) for f in files)} of {len(files)} files" if files else "generated"
        )
        print(f"{dataset.name:<12}{here:<16}{len(dataset.classes):>2} classes  {dataset.title}")


COMMANDS = [data]
