"""What the library takes from the environment."""

import logging
import os
import re
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from tracking.errors import TrackingError

SHIPPED_WEIGHTS = Path(__file__).parent / "weights"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def models_folder() -> Path:
    """Where retrained models are kept."""
    return Path(os.environ.get("DEALTABLE_DATA_DIR") or user_data_path("dealtable")).expanduser() / "models"


def weights_in(folder: Path) -> Path:
    return folder / "reader.safetensors"


def weights() -> Path:
    retrained = weights_in(models_folder())
    return retrained if retrained.exists() else weights_in(SHIPPED_WEIGHTS)


def encoder_folder() -> Path | None:
    return _folder("DEALTABLE_ENCODER")


def t5_folder() -> Path | None:
    return _folder("DEALTABLE_T5")


def corpora_folder() -> Path | None:
    return _folder("DEALTABLE_CORPORA")


def _folder(setting: str) -> Path | None:
    folder = os.environ.get(setting)
    return Path(folder).expanduser().absolute() if folder else None


def warn_threshold() -> float | None:
    """None leaves it to the model."""
    text = os.environ.get("DEALTABLE_WARN_THRESHOLD")
    if not text:
        return None
    with suppress(ValueError):
        if 0 < float(text) <= 1:
            return float(text)
    raise TrackingError(f"DEALTABLE_WARN_THRESHOLD is {text!r}; it must be above 0 and at most 1, as in 0.6")


def device() -> str:
    """The torch device that DEALTABLE_DEVICE chooses."""
    wanted = os.environ.get("DEALTABLE_DEVICE") or "auto"
    if wanted not in ("auto", "cpu", "cuda"):
        raise TrackingError(f"DEALTABLE_DEVICE is {wanted!r}; it must be auto, cpu or cuda")
    if wanted == "cpu":
        return "cpu"

    import torch

    if not torch.cuda.is_available():
        if wanted == "cuda":
            raise TrackingError("DEALTABLE_DEVICE is cuda, but torch finds no CUDA device; use auto or cpu")
        return "cpu"
    # torch calls a GPU available even if it has no code for it, and then fails at the first calculation.
    (major, minor), built_for = torch.cuda.get_device_capability(), torch.cuda.get_arch_list()
    if _has_code_for(major, minor, built_for):
        return "cuda"
    cause = (
        f"this torch has no code for the GPU, whose compute capability is {major}.{minor}: "
        f"it was built for {', '.join(built_for)}"
    )
    if wanted == "cuda":
        raise TrackingError(f"DEALTABLE_DEVICE is cuda, but {cause}; use auto or cpu, or another torch")
    logging.getLogger(__name__).warning("The CPU is used, because %s.", cause)
    return "cpu"


def _has_code_for(major: int, minor: int, built_for: list[str]) -> bool:
    """`sm_86` runs on capabilities from 8.6 to 8.9, and `compute_86` on any from 8.6 on.

    A build that names no NVIDIA architecture, such as one for AMD's ROCm, is trusted.
    """
    builds = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(built_for))
    return not builds or any(
        (int(first), int(second)) <= (major, minor) and (kind == "compute" or int(first) == major)
        for kind, first, second in builds
    )
