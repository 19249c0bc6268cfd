"""What a narrow terminal or a full memory does to any command."""

import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import torch

from bearingdx import cli
from bearingdx.data import Machine, simulate

EXABYTE = 10**18


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path):
    x = simulate("outer", 2.0, Machine(rpm=1750, fs=12_000), rng=0)
    soundfile.write(tmp_path / "轴承.wav", x, 12_000, "FLOAT")
    command = [sys.executable, "-c", "from bearingdx.cli import main; main()", "diagnose"]
    command += [tmp_path / "轴承.wav", "--rpm", "1750", "--bearing", "6205"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u8f74\u627f.wav: outer" in output


@pytest.mark.parametrize("allocate", [np.empty, torch.empty], ids=["numpy", "torch"])
def test_running_out_of_memory_is_one_line(monkeypatch, allocate):
    monkeypatch.setattr("warnings.formatwarning", None)  # so that main's own is undone
    monkeypatch.setattr(cli, "app", lambda: allocate(EXABYTE))
    with pytest.raises(SystemExit, match=r"^Error: there is not enough memory\.[^\n]*$"):
        cli.main()
