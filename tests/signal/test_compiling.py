"""Numba code runs where nothing can be cached."""

import importlib.util
import shutil

import numba
import numpy as np
import pytest

from bearingdx.signal import kernels

SOURCE = """
from bearingdx.signal.compiling import kernel

@kernel(fastmath=True)
def double(x):
    return 2 * x
"""


def load(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A folder in which, as in the home folder, no cache can be made, even by root."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    return tmp_path


def test_a_kernel_runs_with_a_read_only_install_and_home(install):
    (install / "doubling.py").write_text(SOURCE)
    assert load(install / "doubling.py").double(np.arange(3)).tolist() == [0, 2, 4]


def test_the_kurtograms_kernels_load_with_a_read_only_install_and_home(install):
    shutil.copy(kernels.__file__, install / "copied.py")
    assert load(install / "copied.py").fast_tree.stats.cache_path is None
