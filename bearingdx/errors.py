"""Errors that a user can put right."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Any


class UserError(ValueError):
    """Bad input. The message names the cause and the next step."""


class MissingData(UserError):
    """A data set is neither on disk nor downloadable."""


def check_choice(what: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a value that is not among `choices`, and list the ones that are.

    Parameters
    ----------
    what : str
        What the value is, for the message.
    value : object
    choices : collection
    """
    if value not in choices:
        names = [str(choice) for choice in choices]
        close = get_close_matches(str(value), names, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise UserError(f"Unknown {what} {value!r}.{hint} Choose from: {', '.join(names)}.")


def is_out_of_memory(error: BaseException) -> bool:
    """Whether an error, or one that led to it, is a failed allocation.

    PyTorch and pandas report theirs under other types, and some readers wrap every error.

    Parameters
    ----------
    error : BaseException

    Returns
    -------
    bool
    """
    said = any(words in str(error) for words in ("out of memory", "can't allocate memory"))
    if isinstance(error, MemoryError) or said:
        return True
    return error.__context__ is not None and is_out_of_memory(error.__context__)
