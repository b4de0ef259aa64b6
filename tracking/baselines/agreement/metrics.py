"""The paper's two metrics, with bootstrap intervals over dialogues."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tracking.baselines.agreement.spans import Agreed
from tracking.dialogue import Dialogue

_RESAMPLES = 2000

States = Mapping[str, Sequence[Agreed]]
"""By dialogue id, the state read after each turn."""


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.2f} ({self.low:.2f} to {self.high:.2f})"


class Score(NamedTuple):
    joint_accuracy: Estimate
    joint_f1: Estimate


def score(dialogues: Sequence[Dialogue], states: States) -> Score:
    pairs = [
        list(zip((turn.agreed or {} for turn in dialogue.turns), states[str(dialogue.id)], strict=True))
        for dialogue in dialogues
    ]
    return Score(
        estimate([[label == state for label, state in turns] for turns in pairs]),
        estimate([[turn_f1(label, state) for label, state in turns] for turns in pairs]),
    )


def turn_f1(label: Agreed, state: Agreed) -> float:
    """Over one turn's (issue, value) pairs. An empty state that is read as empty scores 1."""
    total = len(label) + len(state)
    return 2 * len(label.items() & state.items()) / total if total else 1.0


def estimate(dialogues: Sequence[Sequence[float]]) -> Estimate:
    """The mean over all turns, and its 95% interval from resampling whole dialogues."""
    sums = np.array([sum(turns) for turns in dialogues])
    counts = np.array([len(turns) for turns in dialogues])
    draws = np.random.default_rng(0).integers(len(dialogues), size=(_RESAMPLES, len(dialogues)))
    low, high = np.quantile(sums[draws].sum(axis=1) / counts[draws].sum(axis=1), [0.025, 0.975])
    return Estimate(float(sums.sum() / counts.sum()), float(low), float(high))
