"""A saved model's file: safetensors, with a description and a checksum. It holds no pickle."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors
import safetensors.numpy

from bearingdx.errors import UserError

if TYPE_CHECKING:
    from torch import Tensor, nn

FORMAT = 3  # format 2 has no graph, and format 1 no checksum either
GRAPH = "onnx"  # the array of bytes that holds the network as ONNX, if there is one
ZEROED_BLOCK = 2048  # this many zero weights in a row fill one block of a disk

About = dict[str, Any]


def to_bytes(tensors: Mapping[str, "Tensor"], about: Mapping[str, Any]) -> bytes:
    """The file of some tensors, and of what JSON says about them."""
    from safetensors.torch import save

    return save(dict(tensors), _metadata(tensors, about))


def from_bytes(content: bytes) -> tuple[dict[str, "Tensor"], About]:
    """The inverse of `to_bytes`. It raises if the file is not whole."""
    from safetensors.torch import load

    tensors = load(content)
    about = _checked(content, tensors)
    tensors.pop(GRAPH, None)
    return tensors, about


def with_graph(content: bytes, graph: bytes) -> bytes:
    """A file, with its network as ONNX beside the weights."""
    import torch

    tensors, about = from_bytes(content)
    return to_bytes(tensors | {GRAPH: torch.tensor(np.frombuffer(graph, np.uint8))}, about)


def graph_of(content: bytes) -> tuple[bytes | None, About]:
    """A file's ONNX graph, if it has one, and its description; read and checked without torch."""
    arrays = safetensors.numpy.load(content)
    about = _checked(content, arrays)
    return arrays[GRAPH].tobytes() if GRAPH in arrays else None, about


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    """Turn any error in opening a model into one that says what to do."""
    try:
        yield
    except Exception as error:  # each library has its own errors for a damaged file
        raise UserError(
            f"{name or 'This'} is not a whole model saved by this bearingdx ({error}). "
            "Copy it again, or train it again."
        ) from error


def check_unsummed(tensors: Mapping[str, "Tensor"], untrained: "nn.Module") -> None:
    """Refuse what damage can be seen in a file of format 1: weights zeroed, or not finite."""
    from torch.nn import UninitializedParameter

    for name, initial in untrained.named_parameters():
        if isinstance(initial, UninitializedParameter) or not initial.any():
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


def _metadata(tensors: Mapping[str, Any], about: Mapping[str, Any]) -> dict[str, str]:
    about = {**about, "format": FORMAT}
    return {"bearingdx": json.dumps(about | {"sha256": _checksum(tensors, about)})}


def _checked(content: bytes, tensors: Mapping[str, Any]) -> About:
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    about = json.loads(header["__metadata__"]["bearingdx"])
    if about["format"] > FORMAT:
        raise ValueError("a newer bearingdx wrote it")
    stated = about.pop("sha256", None)
    if (stated or about["format"] > 1) and stated != _checksum(tensors, about):
        raise ValueError("its checksum is wrong")
    return about


def _checksum(tensors: Mapping[str, Any], about: Mapping[str, Any]) -> str:
    """The same of torch's tensors as of NumPy's arrays."""
    digest = hashlib.sha256(json.dumps(about).encode())
    for name, values in sorted(tensors.items()):
        dtype = str(values.dtype).removeprefix("torch.")
        digest.update(f"{name} torch.{dtype} {list(values.shape)}".encode())
        if not isinstance(values, np.ndarray):
            import torch

            values = values.flatten().view(torch.uint8).numpy()  # NumPy has no bfloat16
        digest.update(values.tobytes())
    return digest.hexdigest()
