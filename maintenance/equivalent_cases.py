"""The short runs by which two versions of the code are compared.

"cwru" here is generated: the runner writes files of that layout, with its two sample rates.
"""

import json
from collections.abc import Iterator

from bearingdx.data.augment import AFTER_SCALING, BEFORE_NOISE
from bearingdx.experiment import Spec, grid, preset
from bearingdx.models.index import packaged
from bearingdx.settings import book_root

FILE_SAMPLES = 40_000  # as the runner writes them
CLASSES = ("healthy", "inner_race_007", "outer_race_007")


def cases() -> list[Spec]:
    """Every case."""
    return list(dict.fromkeys([*_models(), *_data_and_training()]))


def _models() -> Iterator[Spec]:
    """Each model as its preset has it, and with the options and windows of published runs."""
    records = (json.loads(path.read_bytes()) for path in book_root().glob("book/results/*.json"))
    published = [record["spec"] for record in records if "spec" in record]
    for name in packaged():
        own = [spec for spec in published if spec["model"] == name]
        options = {json.dumps(spec["options"]) for spec in own}
        yield _briefly(preset(name))
        yield from (_briefly(preset(name, options=json.loads(text))) for text in sorted(options))
        if longest := max((spec["window"] for spec in own), default=None):
            yield _briefly(preset(name, window=longest))
    yield _briefly(preset("rcdae_cnn_transformer", finetune=True))
    yield _briefly(preset("ghostnet", features="fast_kurtogram"))


def _briefly(spec: Spec) -> Spec:
    """Two steps, with ten windows from each recording.

    The steps are small, as larger ones in a deep network magnify a difference in rounding.
    """
    hop = min(spec.window // 2, (FILE_SAMPLES - spec.window) // 9)
    # These are the deepest. Untrained, they embed all inputs alike, so a silhouette is rounding.
    reads_pictures = str(spec.features).endswith("kurtogram")
    windows = {"split": "random", "decimate": True, "tenths": (4, 2, 4), "hop": hop}
    return spec.but(
        **windows,
        data="cwru",
        load=0,
        classes=CLASSES,
        max_samples=spec.window + 9 * hop,
        snr_db=0,
        steps=2,
        batch_size=4,
        lr=1e-5 if reads_pictures else 3e-5,
        select="last",
        embed=False if reads_pictures else "silhouette",
        keep_weights=True,
        pretrained=_briefly(spec.pretrained) if spec.pretrained else None,
    )


def _data_and_training() -> Iterator[Spec]:
    """Each path through splits, noise, augmentation, training and scoring, with small models."""
    base = Spec("mlp", data="cwru", window=128, hop=96, max_samples=4000, keep_weights=True)
    base = base.but(epochs=2, batch_size=64, snr_db=3, seed=1, fold=1)
    at_one_load = base.but(load=0, classes=CLASSES, batch_size=16)
    yield from grid(base, labels=["fault"], split=["recording", "bearing"], fold=[0, 2])
    yield base.but(labels="fault", split="bearing", balance=True, tenths=(8, 0, 2))
    yield base.but(split="recording", tenths=(6, 1, 3), labels="fault")
    yield from grid(at_one_load, split=["random", "time"], decimate=[False, True], fold=[3])
    yield from grid(at_one_load, split=["random", "time", "condition"], test_loads=[[1, 3]])
    yield from grid(at_one_load, split=["condition", "recording"])
    yield from grid(at_one_load, scaling=["global", "none"], snr_db=[None, (-5, 5)])
    yield at_one_load.but(snr_db=(-9, 9), fresh_noise=True, val_snr_db=-9, test_snrs_db=[None, -6])
    yield from (at_one_load.but(augment=[step]) for step in BEFORE_NOISE | AFTER_SCALING)
    yield at_one_load.but(augment=["scale", "speed", "band_mask", "equalise"])
    yield at_one_load.but(window=2048, hop=16, max_samples=None, epochs=1, fresh_noise=True)
    yield from grid(at_one_load, optimiser=["adam", "adamw"], weight_decay=[2], epochs=[6])
    yield at_one_load.but(schedule="step", lr_every=2, lr_factor=0.3, epochs=6)
    yield at_one_load.but(schedule="cosine", steps=60, lr=3e-3)
    yield at_one_load.but(epochs=40, lr=3e-3, patience=3, select="best")
    yield at_one_load.but(embed=True, batch_size=65)  # a last batch of one
    yield at_one_load.but(model="wdcnn", window=512, hop=256, max_samples=8000, steps=4, lr=1e-4)
    yield from grid(at_one_load, model=["plain module", "estimator"])  # the runner defines these
    simulated = base.but(window=256, hop=4096, max_samples=None, epochs=1)
    yield from grid(simulated, data=["rig", "bolts"])
    yield simulated.but(data="simulated", load=0)
    yield simulated.but(data="uestc", stand_in=True, split="recording", hop=256)
