"""Recordings: data sets, files, the simulator, windows and splits."""

from bearingdx.data.catalogue import datasets, example, open_dataset
from bearingdx.data.dataset import Dataset, Recording, State
from bearingdx.data.files import Signal, read, read_channels
from bearingdx.data.fleet import TRAITS, random_case
from bearingdx.data.simulator import Machine, simulate

__all__ = [
    "TRAITS",
    "Dataset",
    "Machine",
    "Recording",
    "Signal",
    "State",
    "datasets",
    "example",
    "open_dataset",
    "random_case",
    "read",
    "read_channels",
    "simulate",
]
