"""Scores the forecast on the corpora's test parts, on real JobInterview deals and on written endings."""

from collections.abc import Sequence
from typing import NamedTuple

from tracking.breakdown.data import broke_down, part_of, read_corpora
from tracking.breakdown.metrics import aucs_at_cuts
from tracking.corpora import jobinterview, labelled
from tracking.dialogue import Dialogue, Reading
from tracking.tracker import Tracker


class Count(NamedTuple):
    warned: int
    """Dialogues with a warning before their last turn."""
    total: int


class Row(NamedTuple):
    corpus: str
    aucs: dict[float, float | None]
    breakdowns: Count
    deals: Count


def evaluate(tracker: Tracker) -> list[Row]:
    corpora = {f"{name}, test": part_of(dialogues, "test") for name, dialogues in read_corpora().items()}
    corpora["JobInterview"] = [
        d for d in jobinterview.read() if d.turns and d.outcome in ("deal", "breakdown")
    ]
    corpora["Written endings"] = labelled.written_endings()
    return [score(name, dialogues, tracker.read(dialogues)) for name, dialogues in corpora.items()]


def score(corpus: str, dialogues: Sequence[Dialogue], results: Sequence[Sequence[Reading]]) -> Row:
    warned: dict[bool, list[bool]] = {True: [], False: []}
    for dialogue, readings in zip(dialogues, results, strict=True):
        warned[broke_down(dialogue)].append(any(reading.warn for reading in readings[:-1]))
    aucs = aucs_at_cuts(dialogues, [[reading.breakdown for reading in readings] for readings in results])
    breakdowns, deals = (Count(sum(warned[outcome]), len(warned[outcome])) for outcome in (True, False))
    return Row(corpus, aucs, breakdowns, deals)
