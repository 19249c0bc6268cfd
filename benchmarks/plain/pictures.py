"""GhostNet, ResNet-18 and MobileNetV2, written plainly with PyTorch's own layers.

Parameters come in the same order as in the package's networks.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bearingdx.models.baselines import mobilenet_v2
from bearingdx.models.papers import ghostnet


def conv(n_in: int, n_out: int, k: int = 1, stride: int = 1, groups: int = 1) -> list[nn.Module]:
    layer = nn.Conv2d(n_in, n_out, k, stride, k // 2, groups=groups, bias=False)
    return [layer, nn.BatchNorm2d(n_out)]


class Picture(nn.Module):
    def forward(self, grids: Tensor) -> Tensor:
        share = (grids / grids.amax((1, 2), keepdim=True))[:, None]
        colours = torch.cat([1.5 - (4 * share - centre).abs() for centre in (3, 2, 1)], 1)
        return F.interpolate(colours.clamp(0, 1), (128, 128), mode="nearest-exact")


class Sum(nn.Module):
    def __init__(self, path: list[nn.Module], shortcut: list[nn.Module]) -> None:
        super().__init__()
        self.path, self.shortcut = nn.Sequential(*path), nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        return self.path(x) + self.shortcut(x)


class Ghost(nn.Module):
    def __init__(self, n_in: int, n_out: int, activation: nn.Module) -> None:
        super().__init__()
        self.primary = nn.Sequential(*conv(n_in, n_out // 2), activation)
        self.cheap = nn.Sequential(*conv(n_out // 2, n_out // 2, 3, 1, n_out // 2), activation)

    def forward(self, x: Tensor) -> Tensor:
        x = self.primary(x)
        return torch.cat([x, self.cheap(x)], 1)


class Excite(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = int(channels / 4 + 2) // 4 * 4
        self.down, self.up = nn.Linear(channels, narrow), nn.Linear(narrow, channels)

    def forward(self, x: Tensor) -> Tensor:
        return x * F.hardsigmoid(self.up(self.down(x.mean((2, 3))).relu()))[..., None, None]


def pooled(*layers: nn.Module) -> list[nn.Module]:
    return [Picture(), *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten()]


def ghost_net(n_classes: int) -> nn.Module:
    layers, n_in = [*conv(3, 16, 3, 2), nn.ReLU(True)], 16
    for k, wide, n_out, excite, stride in ghostnet.STAGES:
        path = [Ghost(n_in, wide, nn.ReLU(True))]
        path += conv(wide, wide, k, stride, wide) if stride > 1 else []
        path += [Excite(wide)] if excite else []
        same = stride == 1 and n_in == n_out
        shortcut = [] if same else conv(n_in, n_in, k, stride, n_in) + conv(n_in, n_out)
        layers.append(Sum([*path, Ghost(wide, n_out, nn.Identity())], shortcut))
        n_in = n_out
    body = pooled(*layers, *conv(n_in, 960), nn.ReLU(True))
    return nn.Sequential(*body, nn.Linear(960, 128), nn.ReLU(True), nn.Linear(128, n_classes))


def resnet_18(n_classes: int) -> nn.Module:
    layers, n_in = [*conv(3, 64, 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1)], 64
    for n_out in (64, 64, 128, 128, 256, 256, 512, 512):
        path = [*conv(n_in, n_out, 3, n_out // n_in), nn.ReLU(True), *conv(n_out, n_out, 3)]
        layers += [Sum(path, conv(n_in, n_out, 1, 2) if n_out > n_in else []), nn.ReLU(True)]
        n_in = n_out
    return nn.Sequential(*pooled(*layers), nn.Linear(512, n_classes))


def mobile_net(n_classes: int) -> nn.Module:
    layers, n_in = [*conv(3, 32, 3, 2), nn.ReLU6(True)], 32
    for expansion, n_out, count, first_stride in mobilenet_v2.STAGES:
        for stride in [first_stride] + [1] * (count - 1):
            wide = n_in * expansion
            path = [*conv(n_in, wide), nn.ReLU6(True)] if expansion > 1 else []
            path += [*conv(wide, wide, 3, stride, wide), nn.ReLU6(True), *conv(wide, n_out)]
            layers += [Sum(path, [])] if stride == 1 and n_in == n_out else path
            n_in = n_out
    body = pooled(*layers, *conv(n_in, 1280), nn.ReLU6(True))
    return nn.Sequential(*body, nn.Linear(1280, n_classes))
