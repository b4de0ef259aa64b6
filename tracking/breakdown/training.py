"""Trains the act GRU on every prefix, then calibrates it and picks its threshold on validation."""

import copy
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import save
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from tracking import settings
from tracking.breakdown.acts import Flow, Window
from tracking.breakdown.alarm import Alarm
from tracking.breakdown.data import CREDITS, broke_down, part_of, read_corpora
from tracking.breakdown.metrics import aucs_at_cuts
from tracking.breakdown.model import ActGRU, encode
from tracking.dialogue import Dialogue
from tracking.errors import TrackingError
from tracking.extras import scikit_learn

_BATCH = 128
_PATIENCE = 5
_FALSE_ALARMS = 0.05
"""The share of validation deals that may get a warning."""


class _Prefixes(NamedTuple):
    acts: Tensor
    lengths: Tensor
    outcomes: Tensor
    weights: Tensor


def train(output: Path, report: Callable[[str], None], *, epochs: int = 40, seed: int = 0) -> Path:
    """Saves the weights and their card in the folder `output`, and returns the weights' path."""
    scikit_learn()
    corpora = read_corpora()
    everything = [dialogue for dialogues in corpora.values() for dialogue in dialogues]
    training, validation = part_of(everything, "train"), part_of(everything, "validation")
    for name, part in (("training", training), ("validation", validation)):
        if len({broke_down(dialogue) for dialogue in part}) < 2:
            raise TrackingError(f"too few dialogues: the {name} part needs both deals and breakdowns")
    _write(output / settings.BREAKDOWN_FILE, None)

    report(f"Training on {len(training)} dialogues, validating on {len(validation)}")
    torch.set_num_threads(1)  # as fast as any for so small a model, and repeatable
    torch.manual_seed(seed)
    held_out = _prefixes(validation)
    model = _fit(_prefixes(training), held_out, epochs, report)
    _calibrate(model, held_out)
    model.threshold.fill_(_pick_threshold(model, validation))

    card = {
        "model": "A one-way GRU over the dialogue acts of the latest merged turns",
        "command": f"dealtable train breakdown --epochs {epochs} --seed {seed}",
        "threshold": round(float(model.threshold), 4),
        "corpora": {name: _describe(model, name, dialogues) for name, dialogues in corpora.items()},
    }
    weights = output / settings.BREAKDOWN_FILE
    _write(weights, save(model.state_dict()))
    _write(weights.with_suffix(".json"), json.dumps(card, indent=2).encode() + b"\n")
    return weights


def _windows(dialogue: Dialogue) -> list[Window]:
    flow = Flow()
    return [flow.hear(turn) for turn in dialogue.turns]


def _prefixes(dialogues: Sequence[Dialogue]) -> _Prefixes:
    windows = [window for dialogue in dialogues for window in _windows(dialogue)]
    outcomes = torch.tensor([float(broke_down(d)) for d in dialogues for _ in d.turns])
    # Each dialogue counts once. Breakdowns run long, and would otherwise teach that length is risk.
    weights = torch.tensor([1 / len(d.turns) for d in dialogues for _ in d.turns])
    return _Prefixes(*encode(windows), outcomes, weights / weights.mean())


def _loss(model: ActGRU, batch: _Prefixes) -> Tensor:
    return binary_cross_entropy_with_logits(model(batch.acts, batch.lengths), batch.outcomes, batch.weights)


def _fit(training: _Prefixes, validation: _Prefixes, epochs: int, report: Callable[[str], None]) -> ActGRU:
    model = ActGRU()
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.003, weight_decay=0.05)
    best, best_loss, best_epoch = model, float("inf"), 0
    for epoch in range(1, epochs + 1):
        for rows in torch.randperm(len(training.acts)).split(_BATCH):  # type: ignore[no-untyped-call]
            optimizer.zero_grad()
            torch.autograd.backward(_loss(model, _Prefixes(*(column[rows] for column in training))))
            optimizer.step()
        with torch.no_grad():
            loss = float(_loss(model, validation))
        report(f"Epoch {epoch}: validation loss {loss:.4f}")
        if loss < best_loss:
            best, best_loss, best_epoch = copy.deepcopy(model), loss, epoch
        elif epoch - best_epoch == _PATIENCE:
            break
    return best


@torch.no_grad()
def _calibrate(model: ActGRU, validation: _Prefixes) -> None:
    """Platt scaling, folded into the model's last layer."""
    logits = model(validation.acts, validation.lengths).unsqueeze(1)
    line = scikit_learn().linear_model.LogisticRegression()
    line.fit(logits.numpy(), validation.outcomes.numpy(), validation.weights.numpy())
    model.head.weight.mul_(line.coef_.item())
    model.head.bias.mul_(line.coef_.item()).add_(line.intercept_.item())


def _pick_threshold(model: ActGRU, validation: Sequence[Dialogue]) -> float:
    """The lowest threshold that leaves nearly all deals without a warning."""
    deals = [model.risks(_windows(dialogue)) for dialogue in validation if not broke_down(dialogue)]
    for percent in range(1, 100):
        if sum(_warns(risks, percent / 100) for risks in deals) <= _FALSE_ALARMS * len(deals):
            return percent / 100
    return 1.0


def _warns(risks: Sequence[float], threshold: float) -> bool:
    alarm = Alarm()
    return any(alarm.hear(risk, threshold) for risk in risks)


def _describe(model: ActGRU, name: str, dialogues: Sequence[Dialogue]) -> dict[str, object]:
    test = part_of(dialogues, "test")
    aucs = aucs_at_cuts(test, [model.risks(_windows(dialogue)) for dialogue in test])
    return {
        "source and licence": CREDITS[name],
        "dialogues": {
            "train": len(part_of(dialogues, "train")),
            "validation": len(part_of(dialogues, "validation")),
            "test": len(test),
        },
        "test AUC": {f"{cut:.0%}": auc and round(auc, 3) for cut, auc in aucs.items()},
    }


def _write(path: Path, content: bytes | None) -> None:
    """Replaces the file in one step, since a server may be starting. None only checks the folder."""
    draft = path.with_suffix(".part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content or b"")
        if content is None:
            draft.unlink()
        else:
            draft.replace(path)
    except OSError as error:
        raise TrackingError(f"{path.parent}: cannot save the model there ({error.strerror})") from error
