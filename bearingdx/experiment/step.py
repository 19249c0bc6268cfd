"""One training step."""

from contextlib import ExitStack

import torch
from torch import Tensor

from bearingdx.experiment.speed import faster
from bearingdx.models import Network

OPTIMISERS = {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW}


class Step:
    """One update of a model per call. Until `close`, the model runs on its faster layers.

    Parameters
    ----------
    model : Network
        Already on `device`.
    lr : float
        The initial learning rate, before the factors of the model's `learning_rates`.
    optimiser : {"adam", "adamw"}
    bfloat16 : bool
        Whether to compute the loss under autocast on a CPU.
    seed : int
        For dropout on a GPU. On a CPU it draws on from where building the model left off.

    Attributes
    ----------
    loss_sum : Tensor
        The loss, added up over the windows seen.
    """

    def __init__(
        self,
        model: Network,
        device: torch.device,
        *,
        lr: float,
        optimiser: str = "adam",
        weight_decay: float = 0,
        bfloat16: bool = False,
        seed: int = 0,
    ) -> None:
        self.model = model
        self.bfloat16 = bfloat16
        self.loss_sum = torch.zeros((), device=device)
        by_rate: dict[float, list[Tensor]] = {}
        factors = model.learning_rates().items()
        for name, parameter in model.named_parameters():
            factor = next((f for part, f in factors if part in name), 1.0)
            by_rate.setdefault(lr * factor, []).append(parameter)
        groups = [
            {"params": some, "lr": rate, "initial_lr": rate} for rate, some in by_rate.items()
        ]
        self._optimiser = OPTIMISERS[optimiser](groups, weight_decay=weight_decay, fused=True)
        self._optimiser.zero_grad()
        if device.type == "cuda":
            torch.cuda.manual_seed(seed)
        self._swap = ExitStack()
        self._swap.enter_context(faster(model))

    def set_rate(self, share: float) -> None:
        """Train at this share of the initial learning rate."""
        for group in self._optimiser.param_groups:
            group["lr"] = share * group["initial_lr"]

    def __call__(self, x: Tensor, target: Tensor) -> None:
        with torch.autocast("cpu", enabled=self.bfloat16):
            loss = self.model.loss(x, target)
        loss.backward()
        self._optimiser.step()
        self._optimiser.zero_grad()
        self.loss_sum.add_(loss.detach(), alpha=len(x))

    def close(self) -> None:
        """Give the model its stock layers back."""
        self._swap.close()
