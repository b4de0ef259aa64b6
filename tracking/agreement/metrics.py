"""Scores agreement states against labels. It knows no model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracking.dialogue import Dialogue, Value

Agreed = Mapping[str, Value]

_RESAMPLES = 2000


class Score(NamedTuple):
    joint_accuracy: float
    """The share of turns whose whole state is right."""
    f1: float
    """Over the (issue, value) pairs of all turns together."""


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.2f} to {self.high:.2f})"


def labels_of(dialogues: Iterable[Dialogue]) -> list[Agreed]:
    return [turn.agreed or {} for dialogue in dialogues for turn in dialogue.turns]


def score(labels: Sequence[Agreed], readings: Sequence[Agreed]) -> Score:
    return _from_counts(_counts(labels, readings))


def score_with_intervals(
    labels: Sequence[Sequence[Agreed]], readings: Sequence[Sequence[Agreed]]
) -> tuple[Interval, Interval]:
    """Each list is one dialogue's. The 95% intervals resample whole dialogues."""
    counts = np.array([_counts(*dialogue) for dialogue in zip(labels, readings, strict=True)])
    samples = [_from_counts(sums) for sums in resampled_sums(counts)]
    lows, highs = np.percentile(samples, [2.5, 97.5], axis=0).tolist()
    joint, f1 = map(Interval, _from_counts(counts.sum(0)), lows, highs)
    return joint, f1


def resampled_sums(counts: NDArray[Any]) -> list[NDArray[Any]]:
    """`counts` has a row for each dialogue. These are its column sums in each bootstrap sample."""
    chance = np.random.default_rng(0)
    return [chance.choice(counts, len(counts)).sum(0) for _ in range(_RESAMPLES)]


def _counts(labels: Sequence[Agreed], readings: Sequence[Agreed]) -> NDArray[np.int64]:
    rows = [
        (1, label == reading, len(label.items() & reading.items()), len(label) + len(reading))
        for label, reading in zip(labels, readings, strict=True)
    ]
    counts: NDArray[np.int64] = np.array(rows, np.int64).reshape(-1, 4).sum(0)
    return counts


def _from_counts(counts: NDArray[np.int64]) -> Score:
    turns, exact, shared, pairs = counts.tolist()
    return Score(exact / turns, 2 * shared / pairs if pairs else 1.0)
