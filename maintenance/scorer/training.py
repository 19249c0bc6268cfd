"""Train one scorer."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from bearingdx.signal import Orders
from bearingdx.signal.diagnosis.families import FAINTEST
from bearingdx.signal.diagnosis.scorer import Layers
from maintenance.scorer.examples import SIMULATED, Example

HIDDEN = 24
STEPS = 2500
BATCH = 256
LR = 0.02
WEIGHT_DECAY = 0.03
UNSEEN = 0.05  # the chance that a damaged bearing shows nothing
# A cage strikes seldom, so its power is spread over far more harmonics than are measured.
DEPTH_SHARES = Orders(inner=1, outer=1, ball=1, cage=0.5)
PLAINNESS_POWER = 5
PLAIN_SHARE = 0.7  # of a depth in a view that is not whitened, where steady tones beat
DIGITS = 3


class Settings(NamedTuple):
    """What `tuning` chooses."""

    jitter: float  # noise on the standardised features, so that no fine detail of a rig is learnt
    real_share: float  # of the examples drawn, shared equally between the rigs
    half_plain_depth: float  # at which a simulated race's fault counts as half there


def target(example: Example, half_plain_depth: float) -> NDArray:
    """How far each fault counts as there. A simulated one must be plainer than a sound bearing."""
    if example.rig != SIMULATED:
        return example.truth
    columns = dict(zip(example.names, np.moveaxis(example.features, -1, 0), strict=True))
    depths = FAINTEST * np.expm1(columns["depth"]) * np.where(columns["whitened"], 1, PLAIN_SHARE)
    relative = depths.max(1) / (half_plain_depth * np.array(DEPTH_SHARES))
    plainness = 1 - 1 / (1 + relative**PLAINNESS_POWER)
    plainness[Orders._fields.index("ball")] = 1  # it may show with no line at all
    return (example.truth * plainness).astype(np.float32)


def loss_of(odds: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy, but a fault that is missed costs little: some damaged bearings show none."""
    damaged = -torch.log(UNSEEN + (1 - UNSEEN) * odds.sigmoid())
    return (damaged * truth + F.softplus(odds) * (1 - truth)).mean()


def train(
    examples: list[Example], rigs: Collection[str], settings: Settings, n_members: int
) -> Layers:
    """Learn from the simulator and some rigs. A fault's score is that of its best view."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    examples = [one for one in examples if one.rig == SIMULATED or one.rig in rigs]
    features = torch.from_numpy(np.stack([one.features for one in examples]))
    truth = torch.from_numpy(np.stack([target(one, settings.half_plain_depth) for one in examples]))
    mean = features.mean((0, 1, 2))
    spread = features.std((0, 1, 2))
    features = (features - mean) / spread

    names, rig_of, counts = np.unique([e.rig for e in examples], False, True, True)
    shares = np.where(names == SIMULATED, 1 - settings.real_share, settings.real_share / len(rigs))
    chances = torch.from_numpy((shares / counts)[rig_of])

    members = [_member(features, truth, chances, settings.jitter) for _ in range(n_members)]
    # The mean of several networks is one wider network. It takes the features as they are.
    weights = torch.cat([first.weight for first, _ in members]) / spread
    biases = torch.cat([first.bias for first, _ in members]) - weights @ mean
    last_weights = torch.cat([second.weight[0] for _, second in members]) / n_members
    last_bias = torch.stack([second.bias for _, second in members]).mean(0)
    layers = [weights.T, biases, last_weights, last_bias]
    return Layers(*(layer.detach().double().round(decimals=DIGITS).numpy() for layer in layers))


def _member(
    features: Tensor, truth: Tensor, chances: Tensor, jitter: float
) -> tuple[nn.Linear, nn.Linear]:
    _, n_faults, _, n_features = features.shape
    first = nn.Linear(n_features, HIDDEN)
    second = nn.Linear(HIDDEN, 1)
    network = nn.Sequential(first, nn.Tanh(), second)
    optimiser = torch.optim.AdamW(network.parameters(), LR, weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LR, total_steps=STEPS)
    for batch in torch.multinomial(chances, STEPS * BATCH, replacement=True).view(STEPS, BATCH):
        x = features[batch] + jitter * torch.randn(BATCH, n_faults, 1, n_features)
        optimiser.zero_grad()
        loss_of(network(x)[..., 0].amax(2), truth[batch]).backward()
        optimiser.step()
        schedule.step()
    return first, second
