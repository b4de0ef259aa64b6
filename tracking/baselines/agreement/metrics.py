"""The paper's two metrics, with bootstrap intervals over dialogues."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tracking.baselines.agreement.spans import Agreed
from tracking.dialogue import Dialogue
from tracking.training.scores import Interval, resampled_sums

States = Mapping[str, Sequence[Agreed]]
"""By dialogue id, the state read after each turn."""


class Score(NamedTuple):
    joint_accuracy: Interval
    joint_f1: Interval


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


def estimate(dialogues: Sequence[Sequence[float]]) -> Interval:
    """The mean over all turns, and its 95% interval from resampling whole dialogues."""
    counts = np.array([(sum(turns), len(turns)) for turns in dialogues])
    low, high = np.percentile([marks / turns for marks, turns in resampled_sums(counts)], [2.5, 97.5])
    marks, turns = counts.sum(0)
    return Interval(float(marks / turns), float(low), float(high))
