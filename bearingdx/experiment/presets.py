"""Each paper's protocol, as fields of a spec, and the models that it applies to."""

from pathlib import Path
from typing import Any

from bearingdx.data.catalogue import is_built_in
from bearingdx.experiment.spec import Spec
from bearingdx.experiment.task import Sampling
from bearingdx.models import model_class

Protocol = dict[str, Any]

YAN_2025: Protocol = {
    "window": 1024,
    "hop": 204,
    "max_samples": 121_265,
    "epochs": 20,
    "batch_size": 32,
    "lr": 1e-4,
}

# The paper fixes the shares, the batch and the epochs. The rest is ours.
JIANG_2024: Protocol = {
    "features": "averaged_kurtogram",
    "window": 32_768,
    "hop": 1408,
    "scaling": "none",
    "epochs": 5,
    "batch_size": 32,
    "lr": 1e-3,
    "schedule": "cosine",
    "tenths": (8, 1, 1),
    "select": "best",
}

# The scaling and the rate's factor are our choices.
CHEN_2025: Protocol = {
    "window": 1024,
    "hop": 512,
    "scaling": "global",
    "epochs": 40,
    "batch_size": 32,
    "lr": 3e-4,
    "schedule": "step",
    "lr_factor": 0.8,
    "select": "best",
}
CHEN_2025_DENOISER: Protocol = CHEN_2025 | {
    "epochs": 200,
    "optimiser": "adamw",
    "weight_decay": 0.01,
    "snr_db": (-10, 10),
    "fresh_noise": True,
    "val_snr_db": -10,
}

# The paper's windows and augmentation. It gives no training settings; these validated best on JNU.
LI_2025: Protocol = {
    "window": 2048,
    "hop": 100,
    "augment": ("scale", "band_mask"),
    "steps": 1500,
    "batch_size": 64,
    "lr": 0.01,
    "schedule": "cosine",
}

PRESETS: dict[str, Protocol] = {
    "cnn_kan": YAN_2025,
    "cnn_1d": YAN_2025,
    "kan": YAN_2025,
    "kan_conv": YAN_2025,
    "mlp": YAN_2025,
    "ghostnet": JIANG_2024,
    "resnet18": JIANG_2024,
    "mobilenet_v2": JIANG_2024,
    "cae": CHEN_2025_DENOISER,
    "rcdae": CHEN_2025_DENOISER,
    "plain_cnn": CHEN_2025,
    "wdcnn": CHEN_2025,
    "ma1dcnn": CHEN_2025,
    "cnn_bilstm": CHEN_2025,
    "cnn_transformer": CHEN_2025,
    "cae_cnn_transformer": CHEN_2025 | {"pretrained": {"model": "cae"}},
    "rcdae_cnn_transformer": CHEN_2025 | {"pretrained": {"model": "rcdae"}},
    "tfpnet": LI_2025,
    "drsn": LI_2025,
    "laplace_wkn": LI_2025 | {"lr": 0.003},
    "csst_net": LI_2025 | {"lr": 0.001, "options": {"size": 64}},
    "forest": {"features": "classical", "hop": 128},
    "sparrow": {
        "hop": 128,
        "fresh_noise": True,
        "steps": 1500,
        "batch_size": 64,
        "lr": 5e-3,
        "optimiser": "adamw",
        "weight_decay": 0.05,
        "schedule": "cosine",
    },
}

# A paper's habits with its own files do not suit a user's, whose units may differ between files.
ON_OWN_DATA: Protocol = {
    "split": "recording",
    "max_samples": None,
    "decimate": True,
    "scaling": "window",
}


def protocol_of(model: Any) -> Protocol:
    """A model's settings: its paper's, or for a model that is not listed, its own `defaults`."""
    if not isinstance(model, str):
        return dict(getattr(model, "defaults", {}))
    return PRESETS[model] if model in PRESETS else model_class(model).defaults


def preset(model: Any, **changes: Any) -> Spec:
    """A model with its own paper's settings, and any changes to them.

    On your own data, whole recordings are used and held out, and each window is scaled by itself.

    Parameters
    ----------
    model : str or callable
        A model's name; or a model of your own, whose attribute ``defaults`` holds its settings.
    **changes
        Fields of a `Spec`.

    Returns
    -------
    Spec

    Examples
    --------
    >>> preset("cnn_kan", data="cwru", load=3).hop
    204
    """
    values = {**protocol_of(model), **changes}
    data = values.get("data", ())
    if any(not is_built_in(one) for one in (data if isinstance(data, list | tuple) else [data])):
        values |= ON_OWN_DATA | changes
        if isinstance(data, str) and Path(data).expanduser().is_dir():
            values["data"] = Path(data)
    inner = values.pop("pretrained", None)
    spec = Spec(model).but(**values)
    if isinstance(inner, dict):
        inner = preset(**inner | spec.values_of(Sampling) | {"scaling": spec.scaling})
    return spec.but(pretrained=inner)
