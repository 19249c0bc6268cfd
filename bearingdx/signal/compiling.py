"""The one decorator for the package's numba code. Importing this module loads numba."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function on first use, release the GIL in it, and keep the result on disk.

    Where neither the install nor the home folder can be written, each process compiles anew.

    Parameters
    ----------
    **options
        For `numba.njit`, such as ``fastmath=True``.

    Returns
    -------
    callable
        A decorator.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # Numba found no folder for its cache.
            return numba.njit(nogil=True, **options)(function)

    return decorate
