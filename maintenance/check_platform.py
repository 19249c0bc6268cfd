"""Stop the set-up, and say why, where requirements.lock has no wheels to install.

This runs before anything is installed, and perhaps on an old Python, so it keeps to old syntax.
When the lock changes, compare these limits with the wheels of torch, numba, numpy and scipy.
"""

import platform
import re
import sys
import sysconfig

OLDEST_PYTHON = (3, 11)  # numpy and scipy
NEWEST_PYTHON = (3, 14)  # torch, numpy, scipy and h5py
EXCLUDED_PYTHON = (3, 14, 1)  # networkx, which torch needs
OLDEST_GLIBC = (2, 28)  # torch and h5py
OLDEST_MACOS = (14,)  # torch

ELSEWHERE = "The chapters also run on Binder and Colab, and the built book needs only a browser."
ANOTHER_PYTHON = "Name another one, as in `make book PYTHON=python3.13`."


def _numbers(version: str) -> tuple:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:3])


def _system_problem() -> str:
    system, machine = platform.system(), platform.machine()
    if system.startswith(("Windows", "CYGWIN", "MINGW", "MSYS")):
        return (
            "the set-up does not run on Windows itself. Run `wsl --install` in PowerShell, open "
            "Ubuntu, run `sudo apt install make python3-venv`, and clone the repository there."
        )
    if system == "Darwin":
        if machine != "arm64":
            return (
                "PyTorch and numba have no wheels for Intel Macs. On Apple silicon, use an arm64 "
                "Python, not one under Rosetta. " + ELSEWHERE
            )
        if _numbers(platform.mac_ver()[0]) < OLDEST_MACOS:
            return "PyTorch's wheels need macOS 14 or later. " + ELSEWHERE
        return ""
    if system != "Linux" or machine not in ("x86_64", "aarch64") or sys.maxsize < 2**32:
        return f"PyTorch has no wheels for this Python on {system} {machine}. {ELSEWHERE}"
    library, version = platform.libc_ver()
    if library != "glibc" or _numbers(version) < OLDEST_GLIBC:
        return (
            "PyTorch's wheels need glibc 2.28 or later, as in Debian 10, Ubuntu 20.04 or RHEL 8. "
            + ELSEWHERE
        )
    return ""


def _python_problem() -> str:
    version = platform.python_version()
    if not OLDEST_PYTHON <= _numbers(version)[:2] <= NEWEST_PYTHON:
        return f"the pinned packages need Python 3.11 to 3.14, not {version}. {ANOTHER_PYTHON}"
    if _numbers(version) == EXCLUDED_PYTHON:
        return f"networkx, which PyTorch needs, excludes Python {version}. {ANOTHER_PYTHON}"
    if platform.python_implementation() != "CPython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        return f"the pinned packages need the usual CPython, with its GIL. {ANOTHER_PYTHON}"
    return ""


def problem() -> str:
    """Why the pinned packages cannot be installed for this Python; nothing if they can."""
    return _system_problem() or _python_problem()


if __name__ == "__main__" and problem():
    sys.exit("Cannot set up bearingdx: " + problem())
