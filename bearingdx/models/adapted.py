"""The networks that an `Adapter` builds around a user's model."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from bearingdx.errors import UserError
from bearingdx.models.adapter import has_fit_and_predict
from bearingdx.models.custom import Estimator, Wrapped
from bearingdx.models.network import Network

# What authors call a constructor's arguments.
CLASS_COUNT = ("n_classes", "num_classes", "n_class", "num_class", "classes", "n_outputs")
CLASS_COUNT_TOO = ("n_out", "out_features", "out_channel", "out_channels", "output_size")
LENGTH = ("n_samples", "length", "input_length", "seq_len", "window", "n_times", "input_size")
CHANNEL_COUNT = ("in_channel", "in_channels", "n_channels", "num_channels", "n_chans")
CONTEXT = ("fs", "classes", "seed", "rigs", "rpm", "orders", "recordings")
TRIAL_BATCH = 7


def adapt(
    given: Any, name: str, n_classes: int, n_samples: int, options: Mapping[str, Any]
) -> Network:
    """A fresh network from a user's model, or from what makes one."""
    is_made = isinstance(given, nn.Module) or not callable(given)
    if has_fit_and_predict(given) and not isinstance(given, type):
        is_made = True
    model = _untrained(given) if is_made else _make(given, name, n_classes, n_samples, options)
    if isinstance(model, Network):
        return model
    if has_fit_and_predict(model):
        is_scikit = hasattr(model, "get_params") and not _asked(model.fit) | _asked(model.predict)
        return Estimator(model, n_classes) if is_scikit else SelfTaught(model, name, n_classes)
    if isinstance(model, nn.Module):
        return EitherShape(model, name, n_classes)
    raise UserError(
        f"{name} makes a {type(model).__name__}. It must make a torch module, or an object with "
        "fit and predict."
    )


class EitherShape(Wrapped):
    """A module that takes (batch, length), or (batch, 1, length). Its first batch shows which."""

    def __init__(self, module: nn.Module, name: str, n_classes: int) -> None:
        super().__init__(module)
        self.name = name
        self.n_classes = n_classes
        self.has_channel_axis: bool | None = None

    def embed(self, x: Tensor) -> Tensor:
        if self.has_channel_axis is None:
            self.has_channel_axis = self._needs_channel_axis(x)
        return self.module(x[:, None] if self.has_channel_axis else x)

    def _needs_channel_axis(self, x: Tensor) -> bool:
        batch = torch.cat([x[:1]] * TRIAL_BATCH)
        wanted = (TRIAL_BATCH, self.n_classes)
        outcomes = []
        for trial in (batch, batch[:, None]):
            try:
                with torch.no_grad():  # on a copy, as a wrong shape would fix a lazy layer's size
                    out = deepcopy(self.module).eval()(trial)
            except Exception as error:
                outcome = f"fails ({str(error).splitlines()[0] if str(error) else repr(error)})"
            else:
                if isinstance(out, Tensor) and out.shape == wanted:
                    return trial is not batch
                is_tensor = isinstance(out, Tensor)
                outcome = f"returns {tuple(out.shape) if is_tensor else f'a {type(out).__name__}'}"
            outcomes.append(f"Given the shape {tuple(trial.shape)} it {outcome}.")
        raise UserError(
            f"{self.name} must return one score for each window and class, shape {wanted}. "
            f"{' '.join(outcomes)} Its constructor may take n_classes and n_samples."
        )


class SelfTaught(Estimator):
    """An object with its own ``fit(x, y)`` and ``predict(x)``, which may ask for more by name."""

    def __init__(self, model: Any, name: str, n_classes: int) -> None:
        Network.__init__(self)
        vars(self)["estimator"] = model  # not as a layer, even if it is a module
        self.name = name
        self.n_classes = n_classes
        self.context = {}
        self.head = nn.Identity()

    def fit(self, x: Tensor, target: Tensor, seed: int) -> None:
        self._call(self.estimator.fit, x.numpy(), target.numpy())

    def embed(self, x: Tensor) -> Tensor:
        answers = np.asarray(self._call(self.estimator.predict, x.numpy()))
        if answers.shape == (len(x), self.n_classes):
            return torch.tensor(answers, dtype=torch.float32)
        if answers.shape != (len(x),) or not np.isin(answers, range(self.n_classes)).all():
            raise UserError(
                f"{self.name}.predict must return a class from 0 to {self.n_classes - 1} for each "
                f"of {len(x)} windows, or a row of scores. It returns {answers.dtype} values of "
                f"the shape {answers.shape}, such as {answers.ravel()[:3].tolist()}."
            )
        return torch.eye(self.n_classes)[answers.astype(int)]

    def _call(self, method: Callable[..., Any], *arrays: Any) -> Any:
        known = {name: self.context[name] for name in _asked(method) if name in self.context}
        return method(*arrays, **known)

    def get_extra_state(self) -> Tensor:
        raise UserError(f"{self.name} trains itself, so it has no weights that could be kept.")


def _asked(method: Callable[..., Any]) -> set[str]:
    return inspect.signature(method).parameters.keys() & CONTEXT


def _untrained(model: Any) -> Any:
    """A copy, with its layers' weights drawn anew: they may have learnt from the test's windows."""
    copy = deepcopy(model)
    for layer in copy.modules() if isinstance(copy, nn.Module) else ():
        if hasattr(layer, "reset_parameters"):
            layer.reset_parameters()  # type: ignore[operator]
    return copy


def _make(maker: Any, name: str, n_classes: int, n_samples: int, options: Mapping[str, Any]) -> Any:
    """Call a constructor with what it asks for: by name, or else the classes, then the length."""
    signature = inspect.signature(maker)
    kinds = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    asked = [p for p in signature.parameters.values() if p.kind not in kinds]
    arguments = dict(options)
    unnamed = []
    for names, value in [(CLASS_COUNT + CLASS_COUNT_TOO, n_classes), (LENGTH, n_samples)]:
        called = next((one for one in names if one in signature.parameters), None)
        if called:
            arguments.setdefault(called, value)
        else:
            unnamed.append(value)
    for parameter in asked:
        if parameter.name in arguments or parameter.default is not parameter.empty:
            continue
        if parameter.name in CHANNEL_COUNT:
            arguments[parameter.name] = 1
        elif unnamed:
            arguments[parameter.name] = unnamed.pop(0)
    try:
        return maker(**arguments)
    except UserError:
        raise
    except Exception as error:
        raise UserError(
            f"{name} cannot be built with {arguments}: {error}. It may take n_classes and "
            "n_samples, and needs a default for any other argument."
        ) from error
