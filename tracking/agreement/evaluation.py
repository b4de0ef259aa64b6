"""Scores agreement states against the labels."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tracking.corpora import gpt_negochat, jobinterview, labelled
from tracking.corpora.folder import bucket
from tracking.dialogue import Dialogue, Value
from tracking.tracker import Tracker

Agreed = Mapping[str, Value]


class Score(NamedTuple):
    joint_accuracy: float
    """The share of turns whose whole state is right."""
    f1: float
    """Over the (issue, value) pairs of all turns together."""


class Row(NamedTuple):
    corpus: str
    part: str
    dialogues: int
    turns: int
    tracker: Score
    always_empty: Score


def score(labels: Sequence[Agreed], readings: Sequence[Agreed]) -> Score:
    pairs = list(zip(labels, readings, strict=True))
    right = sum(len(label.items() & reading.items()) for label, reading in pairs)
    total = sum(len(label) + len(reading) for label, reading in pairs)
    return Score(
        sum(label == reading for label, reading in pairs) / len(pairs), 2 * right / total if total else 1.0
    )


def labelled_parts() -> Iterator[tuple[str, str, list[Dialogue]]]:
    """The rules were written by studying the development parts alone."""
    for corpus, read in (("GPT-Negochat", gpt_negochat.read), ("JobInterview", jobinterview.read)):
        dialogues = [
            dialogue for dialogue in read() if any(turn.agreed is not None for turn in dialogue.turns)
        ]
        yield corpus, "development", [dialogue for dialogue in dialogues if bucket(dialogue, 3) != 0]
        yield corpus, "held out", [dialogue for dialogue in dialogues if bucket(dialogue, 3) == 0]
    yield "Written, new scenario", "held out", labelled.written_flat()


def evaluate(tracker: Tracker) -> list[Row]:
    rows = []
    for corpus, part, dialogues in labelled_parts():
        labels = [turn.agreed or {} for dialogue in dialogues for turn in dialogue.turns]
        readings = [reading.agreed for readings in tracker.read(dialogues) for reading in readings]
        if labels:
            empty = score(labels, [{}] * len(labels))
            rows.append(Row(corpus, part, len(dialogues), len(labels), score(labels, readings), empty))
    return rows
