"""Reconstruction losses of Chen et al. (2025): MSE, SSIM, a fixed mix of the two, and DMS."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

TINY = 1e-8


def ssim(x: Tensor, clean: Tensor, span: int = 11) -> Tensor:
    """Structural similarity (Eq. 2) of each row of `x` to that of `clean`; 1 if they are equal.

    It is the mean over every `span` consecutive samples, as for images. The constants are the
    usual (0.01 L)² and (0.03 L)², where L is the clean row's range.
    """
    terms = torch.stack([x, clean, x * x + clean * clean, x * clean], 1)
    mean_x, mean_y, power, product = F.avg_pool1d(terms, min(span, x.shape[1]), 1).unbind(1)
    extent = (clean.amax(1, keepdim=True) - clean.amin(1, keepdim=True)) ** 2 + TINY
    cross, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    level = (2 * cross + 0.01**2 * extent) / (squares + 0.01**2 * extent)
    structure = (2 * (product - cross) + 0.03**2 * extent) / (power - squares + 0.03**2 * extent)
    return (level * structure).mean(1)


def dms(mse: Tensor, ssim_loss: Tensor) -> Tensor:
    """Eq. 3 to 5. Its value is always ``mse + ssim_loss``: the weights change only the gradient."""
    ratio = (ssim_loss.clamp_min(TINY) / mse.clamp_min(TINY)).detach()
    return ratio * mse + ssim_loss / ratio


# Each takes the mean squared error and 1 - SSIM.
LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "mse": lambda mse, ssim_loss: mse,
    "ssim": lambda mse, ssim_loss: ssim_loss,
    "fixed": lambda mse, ssim_loss: 0.4 * mse + 0.6 * ssim_loss,
    "dms": dms,
}
