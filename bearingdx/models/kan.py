"""Kolmogorov-Arnold layers: a learnt spline on every edge (Liu et al. 2024)."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# Eight cubic B-splines on twelve uniform knots from -2.2 to 2.2: five intervals span [-1, 1].
N_SPLINES = 8
KNOT_STEP = 0.4
FIRST_CENTRE = -1.4
N_BASIS = N_SPLINES + 1  # SiLU comes last


def basis(x: Tensor) -> Tensor:
    """The eight B-splines and SiLU at each input: (..., n) to (..., 9, n).

    On a uniform grid the Cox-de Boor recursion has a closed form. At `t` knots from its centre a
    spline is ``((2 - |t|)^3 - 4 (1 - |t|)^3) / 6``, where a bracket counts only while positive.
    """
    x = x.to(torch.promote_types(x.dtype, torch.float32))  # half precision is too coarse
    centres = torch.arange(N_SPLINES, dtype=x.dtype, device=x.device).unsqueeze(1)
    t = ((x - FIRST_CENTRE) / KNOT_STEP).unsqueeze(-2) - centres
    distance = torch.where(t < 0, -t, t)  # `abs` would lose the second derivative at a centre
    splines = (F.relu(2 - distance) ** 3 - 4 * F.relu(1 - distance) ** 3) / 6
    return torch.cat([splines, F.silu(x).unsqueeze(-2)], -2)


class KANLinear(nn.Module):
    """A layer whose every edge is ``w SiLU(x) + s sum_j c_j B_j(x)``: ten parameters, no bias.

    The B-splines are cubic, on five intervals that span [-1, 1], and vanish beyond ±2.2.
    The layer maps (..., n_in) to (..., n_out).

    Parameters
    ----------
    n_in, n_out : int
        The numbers of inputs and outputs.

    References
    ----------
    Liu et al. (2024), KAN: Kolmogorov-Arnold networks. arXiv:2404.19756

    Examples
    --------
    >>> KANLinear(128, 10)(torch.zeros(4, 128)).shape
    torch.Size([4, 10])
    """

    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__()
        self.n_in = n_in
        self.n_out = n_out
        bound = 1 / math.sqrt(n_in)
        self.base_weight = nn.Parameter(torch.empty(n_out, n_in).uniform_(-bound, bound))
        self.spline_scale = nn.Parameter(torch.empty(n_out, n_in).uniform_(-bound, bound))
        # Each spline starts as the smallest that fits slight noise at the six grid points.
        at_grid = basis(torch.linspace(-1, 1, 6, dtype=torch.float64))[:N_SPLINES]
        noise = (torch.rand(n_out, 6, n_in) - 0.5) * 0.1 / 5
        self.spline_weight = nn.Parameter(torch.linalg.pinv(at_grid.T).float() @ noise)

    def weight(self) -> Tensor:
        """Each edge's weight on each basis function, shape (n_out, 9, n_in)."""
        scaled = self.spline_weight * self.spline_scale.unsqueeze(1)
        return torch.cat([scaled, self.base_weight.unsqueeze(1)], 1)

    def edges(self, x: Tensor) -> Tensor:
        """Every edge's learnt function at the points `x`, shape (n_out, n_in, len(x)).

        Parameters
        ----------
        x : Tensor, shape (n_points,)

        Returns
        -------
        Tensor
        """
        return self.weight().transpose(1, 2) @ basis(x)

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(basis(x).flatten(-2), self.weight().flatten(1))

    def extra_repr(self) -> str:
        return f"{self.n_in} to {self.n_out}"


class KANConv1d(nn.Module):
    """A `KANLinear` slid along time (Bodner et al. 2024), with no padding.

    The basis is worked out once per sample, not once per tap; a plain convolution does the rest.
    """

    def __init__(self, n_in: int, n_out: int, kernel: int) -> None:
        super().__init__()
        self.kernel = kernel
        self.taps = KANLinear(kernel * n_in, n_out)  # inputs ordered by tap, then channel

    def weight(self) -> Tensor:
        """The kernel over every channel's basis functions, shape (n_out, 9 n_in, kernel)."""
        by_tap = self.taps.weight().unflatten(2, (self.kernel, -1))
        return by_tap.transpose(2, 3).flatten(1, 2)

    def forward(self, x: Tensor) -> Tensor:
        return F.conv1d(basis(x.mT).flatten(2).mT, self.weight())
