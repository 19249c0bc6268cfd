import pytest
import torch
from torch import nn

from bearingdx.errors import UserError
from bearingdx.models import model_class
from bearingdx.models.cost import cost
from bearingdx.models.papers.ghostnet import GhostBottleneck, GhostModule
from bearingdx.models.pictures import Picture, block


@pytest.mark.parametrize(
    ("name", "parameters", "millions_of_operations"),
    [
        ("ghostnet", 2_795_081, 49.51),
        # The ImageNet networks, less 995 classes. The paper omits the ReLUs after ResNet's sums.
        ("resnet18", 11_689_512 - 513 * 995, 594.58 + 0.24576),
        ("mobilenet_v2", 3_504_872 - 1281 * 995, 104.16),
    ],
)
def test_sizes_are_the_published_ones(name, parameters, millions_of_operations):
    found = cost(model_class(name)(5, 0), (8, 128))
    assert found.parameters == parameters
    assert found.operations / 1e6 == pytest.approx(millions_of_operations, abs=0.005)


def test_ghostnet_has_the_shapes_of_table_4():
    network, shapes = model_class("ghostnet")(5, 0).eval(), []
    x = network.picture(torch.rand(1, 8, 128))
    for layer in network.body:
        x = layer(x)
        shapes += [x.shape[1:3]] * isinstance(layer, GhostBottleneck)
    stages = [(16, 64, 1), (24, 32, 2), (40, 16, 2), (80, 8, 4), (112, 8, 2), (160, 4, 5)]
    assert shapes == [(channels, side) for channels, side, n in stages for _ in range(n)]


@pytest.mark.parametrize("ratio", [2, 3, 4])
def test_a_ghost_module_saves_what_equation_23_says(ratio):
    ordinary = cost(block(64, 96, 3), (64, 8, 8)).macs
    ghost = cost(GhostModule(64, 96, 3, ratio=ratio), (64, 8, 8)).macs
    assert ordinary / ghost == pytest.approx(ratio * 64 / (ratio + 64 - 1))


def test_a_picture_runs_from_blue_to_red():
    grid = torch.tensor([[[0.0, 4.0], [8.0, 8.0]]])
    corners = Picture()(grid)[0, :, ::127, ::127].flatten(1).T
    assert corners.tolist() == [[0, 0, 0.5], [0.5, 1, 0.5], [0.5, 0, 0], [0.5, 0, 0]]
    assert Picture(top=16)(grid)[0, :, -1, -1].tolist() == [0.5, 1, 0.5]
    assert Picture()(0 * grid).isfinite().all()
    with pytest.raises(UserError, match="features="):
        Picture()(torch.zeros(2, 1024))


def test_the_counter_on_layers_worked_by_hand():
    layers = nn.Conv1d(2, 4, 3), nn.BatchNorm1d(4), nn.ReLU(), nn.Flatten(), nn.Linear(40, 3)
    found = cost(nn.Sequential(*layers), (2, 12))
    assert found.parameters == 28 + 8 + 123
    assert found.macs == 40 * 6 + 120
    assert found.operations == found.macs + 40 + 2 * 40 + 40
    assert found.traffic_bytes == 4 * (found.parameters + (24 + 40) + 80 + 80 + (40 + 3))
    assert cost(nn.ConvTranspose1d(4, 2, 3, 2), (4, 10)).macs == 4 * 10 * 2 * 3
