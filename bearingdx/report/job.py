"""What the ``bearingdx`` command asks of a chapter, through the notebook's ``job`` parameter."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    """How a notebook is being run. A reader's own kernel has the defaults.

    Attributes
    ----------
    out : str, optional
        A folder that gets a file for each table and figure.
    static : bool
        The pages will have no kernel, so every state of a control is drawn. Nothing is trained.
    dry_run : bool
        Stop where training would begin, and say what it would take.
    scheduler : str, optional
        The address of a Dask scheduler to train on.
    chapters : str, optional
        For the front page: the folder in which the other chapters have just left their verdicts.
    """

    out: str | None = None
    static: bool = False
    dry_run: bool = False
    scheduler: str | None = None
    chapters: str | None = None


class DryRun(Exception):
    """Stops a dry run. Its message is the plan."""
