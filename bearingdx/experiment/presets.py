"""Each paper's protocol, as fields of a spec, and the models that it applies to."""

from typing import Any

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


def protocol_of(model: str) -> Protocol:
    """A model's settings: its paper's, or for a model that is not listed, its own `defaults`."""
    if model in PRESETS:
        return PRESETS[model]
    from bearingdx.models import model_class

    return model_class(model).defaults
