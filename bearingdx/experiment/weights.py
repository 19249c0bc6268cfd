"""A saved model's file: safetensors, with a description and a checksum. It holds no code."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

FORMAT = 2  # format 1 has no checksum
ZEROED_BLOCK = 2048  # this many zero weights in a row fill one block of a disk


def to_bytes(tensors: Mapping[str, Tensor], about: Mapping[str, Any]) -> bytes:
    """The file of some tensors, and of what JSON says about them."""
    about = {"format": FORMAT, **about}
    described = json.dumps(about | {"sha256": _checksum(tensors, about)})
    return safetensors.torch.save(dict(tensors), {"bearingdx": described})


def from_bytes(content: bytes) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The inverse of `to_bytes`. It raises if the file is not whole."""
    tensors = safetensors.torch.load(content)
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    about = json.loads(header["__metadata__"]["bearingdx"])
    if about["format"] > FORMAT:
        raise ValueError("a newer bearingdx wrote it")
    stated = about.pop("sha256", None)
    if (stated or about["format"] > 1) and stated != _checksum(tensors, about):
        raise ValueError("its checksum is wrong")
    return tensors, about


def check_unsummed(tensors: Mapping[str, Tensor], untrained: nn.Module) -> None:
    """Refuse what damage can be seen in a file of format 1: weights zeroed, or not finite."""
    for name, initial in untrained.named_parameters():
        if isinstance(initial, nn.UninitializedParameter) or not initial.any():
            continue
        values = tensors[name]
        nonzero = np.flatnonzero(values.flatten().numpy())
        longest_gap = np.diff([-1, *nonzero, values.numel()]).max() - 1
        is_zeroed = longest_gap >= ZEROED_BLOCK or (values.ndim > 1 and not len(nonzero))
        if is_zeroed or not values.isfinite().all():
            raise ValueError(f"the weights {name} are zeroed or garbled")


def is_saved_model(path: Path) -> bool:
    """Whether a file was written by `to_bytes`, in any version."""
    try:
        with safetensors.safe_open(path, "np") as file:
            return "bearingdx" in (file.metadata() or {})
    except safetensors.SafetensorError:
        return False


def _checksum(tensors: Mapping[str, Tensor], about: Mapping[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(about).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
