"""A one-way GRU over dialogue acts, and its file."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from tracking.breakdown.acts import Act, Window
from tracking.errors import TrackingError

_ACT_IDS = {act: number for number, act in enumerate(get_args(Act))}
_HIDDEN = 32
_BATCH = 1024


class ActGRU(nn.Module):
    threshold: Tensor
    """The risk at which to warn. It is chosen for these weights, so it is saved with them."""

    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(len(_ACT_IDS), _HIDDEN, batch_first=True)
        self.head = nn.Linear(_HIDDEN, 1)
        self.register_buffer("threshold", torch.tensor(0.5))

    def forward(self, acts: Tensor, lengths: Tensor) -> Tensor:
        """The log-odds of a breakdown for each row of padded act ids."""
        states, _ = self.gru(nn.functional.one_hot(acts, len(_ACT_IDS)).to(self.threshold.dtype))
        last = states[torch.arange(len(acts), device=acts.device), lengths - 1]
        logits: Tensor = self.head(last).squeeze(1)
        return logits

    @torch.inference_mode()
    def risks(self, windows: Sequence[Window]) -> list[float]:
        distinct = sorted(set(windows), key=len)
        risks: dict[Window, float] = {}
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            logits = self(*(tensor.to(self.threshold.device) for tensor in encode(batch)))
            risks.update(zip(batch, logits.sigmoid().tolist(), strict=True))
        return [round(risks[window], 4) for window in windows]


def encode(windows: Sequence[Window]) -> tuple[Tensor, Tensor]:
    """Act ids padded on the right, and each window's length."""
    lengths = [len(window) for window in windows]
    longest = max(lengths)
    rows = [[_ACT_IDS[act] for act in window] + [0] * (longest - len(window)) for window in windows]
    return torch.tensor(rows), torch.tensor(lengths)


def load(path: Path, device: str) -> ActGRU:
    model = ActGRU()
    try:
        model.load_state_dict(load_file(path))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise TrackingError(
            f"{path}: not a breakdown model that this version can read; "
            "run `train breakdown` again, or `train breakdown --use-shipped`"
        ) from error
    # In double precision, the batch's shape and the device leave the rounded risk as it is.
    return model.to(device, torch.float64).eval()
