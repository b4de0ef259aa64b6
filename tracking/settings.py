"""What the library takes from the environment."""

import os
from pathlib import Path

from platformdirs import user_data_path

from tracking.errors import TrackingError

SHIPPED_WEIGHTS = Path(__file__).parent / "weights"
BREAKDOWN_FILE = "breakdown.safetensors"


def models_folder() -> Path:
    """Where retrained models are kept."""
    return Path(os.environ.get("DEALTABLE_DATA_DIR") or user_data_path("dealtable")).expanduser() / "models"


def breakdown_weights() -> Path:
    retrained = models_folder() / BREAKDOWN_FILE
    return retrained if retrained.exists() else SHIPPED_WEIGHTS / BREAKDOWN_FILE


def corpora_folder() -> Path | None:
    folder = os.environ.get("DEALTABLE_CORPORA")
    return Path(folder).expanduser() if folder else None


def device() -> str:
    """The torch device that DEALTABLE_DEVICE chooses."""
    wanted = os.environ.get("DEALTABLE_DEVICE") or "auto"
    if wanted not in ("auto", "cpu", "cuda"):
        raise TrackingError(f"DEALTABLE_DEVICE is {wanted!r}; it must be auto, cpu or cuda")
    if wanted == "cpu":
        return "cpu"

    import torch

    if torch.cuda.is_available():
        return "cuda"
    if wanted == "cuda":
        raise TrackingError("DEALTABLE_DEVICE is cuda, but torch finds no CUDA device; use auto or cpu")
    return "cpu"
