"""A reader's file: the network's weights in half precision, and the thresholds that go with them."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from tracking.errors import TrackingError
from tracking.readers.network import Network

_PRETRAINED = "encoder.embeddings.word_embeddings.weight"
"""It is never trained, so it comes from the downloaded encoder."""


class Thresholds(BaseModel):
    """They are set on validation data, after training."""

    agreed: float = 0.5
    disclosed: float = 0.5
    holds: float = 0.5
    warn: float = 0.5
    slope: float = 1
    intercept: float = 0
    """These two turn the network's log-odds of a breakdown into calibrated ones."""


def to_bytes(network: Network, thresholds: Thresholds) -> bytes:
    weights = {
        name: t.half().cpu().clone() for name, t in network.state_dict().items() if name != _PRETRAINED
    }
    return save(weights, {"thresholds": thresholds.model_dump_json()})


def load(path: Path, encoder: Any) -> tuple[Network, Thresholds]:
    network = Network(encoder)
    try:
        with safe_open(path, "pt") as file:
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            thresholds = Thresholds.model_validate_json(file.metadata()["thresholds"])
        network.load_state_dict(weights | {_PRETRAINED: network.state_dict()[_PRETRAINED]})
    except (OSError, SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
        raise TrackingError(
            f"{path}: not a model that this version can read; "
            "move it away, or run `train agreement --use-shipped`"
        ) from error
    return network.eval(), thresholds
