"""Trains the act GRU on every prefix, then calibrates it and picks its threshold on validation."""

import copy
import random
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from tracking.breakdown.alarm import Alarm
from tracking.breakdown.data import CREDITS, broke_down, part_of, read_corpora
from tracking.breakdown.metrics import aucs_at_cuts
from tracking.breakdown.model import ActGRU
from tracking.breakdown.prefixes import Prefixes, prefixes_of, windows_of, with_small_talk
from tracking.dialogue import Dialogue
from tracking.errors import TrackingError
from tracking.extras import scikit_learn
from tracking.saving import save_model, saving

_BATCH = 256
_PROBES = 32
_MARGIN = 0.1
_CONTRARINESS = 0.3
_PATIENCE = 5
_FALSE_ALARMS = 0.05
"""The share of validation deals that may get a warning."""


def train(output: Path, report: Callable[[str], None], *, epochs: int, seed: int) -> Path:
    """Saves the weights and their card in the folder `output`, and returns the weights' path."""
    scikit_learn()
    corpora = read_corpora()
    everything = [dialogue for dialogues in corpora.values() for dialogue in dialogues]
    training, validation = part_of(everything, "train"), part_of(everything, "validation")
    for name, part in (("training", training), ("validation", validation)):
        if len({broke_down(dialogue) for dialogue in part}) < 2:
            raise TrackingError(f"too few dialogues: the {name} part needs both deals and breakdowns")
    with saving(output):
        pass

    report(f"Training on {len(training)} dialogues, validating on {len(validation)}")
    torch.set_num_threads(1)  # as fast as any for so small a model, and repeatable
    torch.manual_seed(seed)
    chance = random.Random(seed)
    drawn_out = [[*part, *(with_small_talk(d, chance) for d in part)] for part in (training, validation)]
    model = _fit(prefixes_of(drawn_out[0]), prefixes_of(drawn_out[1]), epochs, report)
    _calibrate(model, prefixes_of(validation))
    model.threshold.fill_(_pick_threshold(model, validation))

    card = {
        "model": "A one-way GRU over the dialogue acts of the latest merged turns",
        "command": f"dealtable train breakdown --epochs {epochs} --seed {seed}",
        "threshold": round(float(model.threshold), 4),
        "corpora": {name: _describe(model, name, dialogues) for name, dialogues in corpora.items()},
    }
    return save_model(output, "breakdown", save(model.state_dict()), card)


def _logits(model: ActGRU, prefixes: Prefixes) -> Tensor:
    return model.forward(prefixes.acts[:, 0], prefixes.lengths[:, 0])


def _loss(model: ActGRU, batch: Prefixes) -> Tensor:
    return binary_cross_entropy_with_logits(_logits(model, batch), batch.outcomes, batch.weights)


def _contrariness(model: ActGRU, batch: Prefixes) -> Tensor:
    """How far a refusal fails to raise the risk, and an assent to lower it, on a sample of the batch."""
    acts, lengths = batch.acts[:_PROBES].flatten(0, 1), batch.lengths[:_PROBES].flatten()
    now, refused, assented = model.forward(acts, lengths).view(-1, 3).unbind(1)
    return ((now - refused + _MARGIN).relu() + (assented - now + _MARGIN).relu()).mean()


def _fit(training: Prefixes, validation: Prefixes, epochs: int, report: Callable[[str], None]) -> ActGRU:
    model = ActGRU()
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.003, weight_decay=0.05)
    best, best_loss, best_epoch = model, float("inf"), 0
    for epoch in range(1, epochs + 1):
        for rows in torch.split(torch.randperm(len(training.acts)), _BATCH):
            optimizer.zero_grad()
            batch = Prefixes(*(column[rows] for column in training))
            torch.autograd.backward(_loss(model, batch) + _CONTRARINESS * _contrariness(model, batch))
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
def _calibrate(model: ActGRU, validation: Prefixes) -> None:
    """Platt scaling, folded into the model's last layer."""
    logits = _logits(model, validation).unsqueeze(1)
    line = scikit_learn().linear_model.LogisticRegression()
    line.fit(logits.numpy(), validation.outcomes.numpy(), validation.weights.numpy())
    model.head.weight.mul_(line.coef_.item())
    model.head.bias.mul_(line.coef_.item()).add_(line.intercept_.item())


def _pick_threshold(model: ActGRU, validation: Sequence[Dialogue]) -> float:
    """The lowest threshold that leaves nearly all deals without a warning."""
    deals = [model.risks(windows_of(dialogue)) for dialogue in validation if not broke_down(dialogue)]
    for percent in range(1, 100):
        if sum(_warns(risks, percent / 100) for risks in deals) <= _FALSE_ALARMS * len(deals):
            return percent / 100
    return 1.0


def _warns(risks: Sequence[float], threshold: float) -> bool:
    alarm = Alarm()
    return any(alarm.hear(risk, threshold) for risk in risks)


def _describe(model: ActGRU, name: str, dialogues: Sequence[Dialogue]) -> dict[str, object]:
    test = part_of(dialogues, "test")
    aucs = aucs_at_cuts(test, [model.risks(windows_of(dialogue)) for dialogue in test])
    return {
        "source and licence": CREDITS[name],
        "dialogues": {
            "train": len(part_of(dialogues, "train")),
            "validation": len(part_of(dialogues, "validation")),
            "test": len(test),
        },
        "test AUC": {f"{cut:.0%}": auc and round(auc, 3) for cut, auc in aucs.items()},
    }
