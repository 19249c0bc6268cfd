"""Train the diagnosis scorer, on all rigs and without each: ``python -m maintenance.scorer``."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from joblib import Parallel, delayed
from numpy.typing import NDArray
from torch import Tensor, nn

from bearingdx.signal import Orders
from bearingdx.signal.diagnosis import scorer
from bearingdx.signal.diagnosis.families import FAINTEST
from maintenance.scorer_examples import N_IDEAL, N_MACHINES, RIGS, Example, ideal, real, simulated

MEMBERS = 3
HIDDEN = 24
STEPS = 2500
BATCH = 256
LR = 0.02
WEIGHT_DECAY = 0.03
JITTER = 0.5  # noise on the standardised features, so that no fine detail of one rig is learnt
REAL_SHARE = 0.4  # of the examples drawn, shared equally between the rigs
UNSEEN = 0.05  # the chance that a damaged bearing shows nothing
# A cage strikes seldom, so its power is spread over far more harmonics than are measured.
HALF_PLAIN_DEPTHS = Orders(inner=0.25, outer=0.25, ball=0.25, cage=0.12)
PLAINNESS_POWER = 5
PLAIN_SHARE = 0.7  # of a depth in a view that is not whitened, where steady tones beat
DIGITS = 3


def examples() -> list[Example]:
    """All of them."""
    jobs = [delayed(real)(rig) for rig in RIGS] + [delayed(simulated)(n) for n in range(N_MACHINES)]
    jobs += [delayed(ideal)(n) for n in range(N_IDEAL)]
    return [example for some in Parallel(-1)(jobs) for example in some]


def target(example: Example) -> NDArray:
    """How far each fault counts as there. A simulated one must be plainer than a sound bearing."""
    if example.rig:
        return example.truth
    columns = dict(zip(example.names, np.moveaxis(example.features, -1, 0), strict=True))
    depths = FAINTEST * np.expm1(columns["depth"]) * np.where(columns["whitened"], 1, PLAIN_SHARE)
    plainness = 1 - 1 / (1 + (depths.max(1) / np.array(HALF_PLAIN_DEPTHS)) ** PLAINNESS_POWER)
    plainness[Orders._fields.index("ball")] = 1  # it may show with no line at all
    return (example.truth * plainness).astype(np.float32)


def loss_of(odds: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy, but a fault that is missed costs little: some damaged bearings show none."""
    damaged = -torch.log(UNSEEN + (1 - UNSEEN) * odds.sigmoid())
    return (damaged * truth + F.softplus(odds) * (1 - truth)).mean()


def train(examples: list[Example]) -> dict[str, Any]:
    """One scorer. A fault's score is that of its best view, in training as in use."""
    torch.manual_seed(0)
    features = torch.from_numpy(np.stack([example.features for example in examples]))
    truth = torch.from_numpy(np.stack([target(example) for example in examples]))
    mean = features.mean((0, 1, 2))
    spread = features.std((0, 1, 2))
    features = (features - mean) / spread

    names, rig_of, counts = np.unique([e.rig for e in examples], False, True, True)
    shares = np.where(names == "", 1 - REAL_SHARE, REAL_SHARE / (len(names) - 1))
    chances = torch.from_numpy((shares / counts)[rig_of])

    members = [_member(features, truth, chances) for _ in range(MEMBERS)]
    # The mean of several networks is one wider network. It takes the features as they are.
    weights = torch.cat([first.weight for first, _ in members]) / spread
    biases = torch.cat([first.bias for first, _ in members]) - weights @ mean
    last_weights = torch.cat([second.weight[0] for _, second in members]) / MEMBERS
    last_bias = torch.stack([second.bias for _, second in members]).mean(0)
    layers = [weights.T, biases, last_weights, last_bias]
    return {
        "rigs": [str(name) for name in names if name],
        "layers": [layer.detach().double().round(decimals=DIGITS).tolist() for layer in layers],
    }


def _member(features: Tensor, truth: Tensor, chances: Tensor) -> tuple[nn.Linear, nn.Linear]:
    _, n_faults, _, n_features = features.shape
    first = nn.Linear(n_features, HIDDEN)
    second = nn.Linear(HIDDEN, 1)
    network = nn.Sequential(first, nn.Tanh(), second)
    optimiser = torch.optim.AdamW(network.parameters(), LR, weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LR, total_steps=STEPS)
    for batch in torch.multinomial(chances, STEPS * BATCH, replacement=True).view(STEPS, BATCH):
        x = features[batch] + JITTER * torch.randn(BATCH, n_faults, 1, n_features)
        optimiser.zero_grad()
        loss_of(network(x)[..., 0].amax(2), truth[batch]).backward()
        optimiser.step()
        schedule.step()
    return first, second


def write(examples: list[Example]) -> None:
    """Train every scorer, and store them in the package."""
    torch.set_num_threads(1)
    without = {rig: train([e for e in examples if e.rig != rig]) for rig in RIGS}
    stored = {"features": examples[0].names, "without": {"": train(examples), **without}}
    content = json.dumps(stored, separators=(",", ":")).encode()
    scorer.WEIGHTS.write_bytes(content)
    module = Path(scorer.__file__)
    line = f'WEIGHTS_SHA256 = "{hashlib.sha256(content).hexdigest()}"'
    module.write_text(re.sub(r'WEIGHTS_SHA256 = ".*"', line, module.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    write(examples())
