"""The hardware: which device and precision to use, and how to make a run on it repeatable."""

import ctypes
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from bearingdx import settings
from bearingdx.errors import UserError
from bearingdx.models import Network

EXCLUSIVE = threading.RLock()
"""Guards torch's global state: its random generators and thread count. A run holds it."""


def pick_device() -> torch.device:
    """CUDA if there is any, unless ``BEARINGDX_DEVICE`` says otherwise."""
    name = settings.device() or ("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cuda" and not torch.cuda.is_available():
        raise UserError("BEARINGDX_DEVICE is cuda, but torch finds no GPU. Unset it.")
    return torch.device(name)


def precision(model: Network, device: torch.device) -> str:
    """What the model trains in. Tests are always scored without autocast."""
    if device.type == "cuda":
        return "tensorfloat32"
    # An older torch has no public way to say.
    capabilities = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    return "bfloat16" if model.mixed_precision and capabilities.get("avx512_bf16") else "float32"


@cache
def hardware(device: torch.device) -> str:
    """The processor's name."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


@cache
def keep_freed_memory() -> None:
    """Stop glibc from handing each step's activations back to the system, only to fault them in."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """One run at a time on one CPU thread, so that a result does not depend on what else runs."""
    keep_freed_memory()
    if device.type == "cuda":
        torch.backends.cudnn.deterministic = True
        torch.backends.cuda.matmul.allow_tf32 = True
    gpus = [device] if device.type == "cuda" else []
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with EXCLUSIVE, threadpool_limits(1), torch.random.fork_rng(devices=gpus):
            yield
    finally:
        torch.set_num_threads(threads)
