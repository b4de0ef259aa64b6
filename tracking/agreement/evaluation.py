"""Scores the tracker's agreement states against the labels, and lists its errors."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tracking.agreement import data
from tracking.agreement.candidates import first_terms
from tracking.agreement.clues import find_clues
from tracking.agreement.metrics import Agreed, Interval, labels_of, score, score_with_intervals
from tracking.agreement.rules.board import Board
from tracking.agreement.rules.reader import read_by_rules
from tracking.dialogue import Dialogue
from tracking.tracker import Tracker
from tracking.values import place_of


class Row(NamedTuple):
    corpus: str
    dialogues: int
    turns: int
    joint_accuracy: Interval
    f1: Interval
    empty: float
    rules: float
    mentions: float
    candidates: float
    """Joint accuracies: of an empty board, of the rules alone, and of the two ceilings."""


class Error(NamedTuple):
    corpus: str
    dialogue: Dialogue
    turn: int
    issue: str
    reading: Agreed


def held_out(own: Sequence[Path]) -> dict[str, list[Dialogue]]:
    """A researcher's files, or else all that the shipped reader was neither trained nor tuned on."""
    if own:
        return {str(path): data.own_dialogues(path) for path in own}
    corpora = [*data.public_corpora(), data.written_scenarios(), data.written_flat()]
    return {corpus.name: corpus.held_out for corpus in corpora if corpus.held_out}


def evaluate(tracker: Tracker, corpus: str, dialogues: Sequence[Dialogue]) -> Row:
    labels = labels_of(dialogues)
    readings = [[reading.agreed for reading in own] for own in tracker.read(dialogues)]
    others: list[list[Agreed]] = [
        [{}] * len(labels),
        [state for dialogue in dialogues for state in read_by_rules(dialogue)],
        *(
            [state for d in dialogues for state in _ceiling(d, every_option)]
            for every_option in (False, True)
        ),
    ]
    joint, f1 = score_with_intervals([labels_of([dialogue]) for dialogue in dialogues], readings)
    return Row(
        corpus, len(dialogues), len(labels), joint, f1, *(score(labels, o).joint_accuracy for o in others)
    )


def errors(tracker: Tracker, corpus: str, dialogues: Sequence[Dialogue]) -> Iterator[Error]:
    """Each turn at which an issue goes wrong, or goes wrong in another way."""
    for dialogue, readings in zip(dialogues, tracker.read(dialogues), strict=True):
        before: dict[str, object] = {}
        for turn, (label, reading) in enumerate(zip(labels_of([dialogue]), readings, strict=True)):
            pairs = {
                i.name: (label.get(i.name), reading.agreed.get(i.name)) for i in dialogue.scenario.issues
            }
            for issue, pair in pairs.items():
                if pair[0] != pair[1] and before.get(issue) != pair:
                    yield Error(corpus, dialogue, turn, issue, reading.agreed)
            before = dict(pairs)


def _ceiling(dialogue: Dialogue, every_option: bool) -> Iterator[Agreed]:
    """What perfect decisions would give, from the values found so far."""
    scenario, board = dialogue.scenario, Board.empty(dialogue.scenario)
    found = set(first_terms(scenario) if every_option else [])
    for turn, label in zip(dialogue.turns, labels_of([dialogue]), strict=True):
        found.update(find_clues(scenario, turn, board).values)
        yield {
            issue.name: label[issue.name]
            for number, issue in enumerate(scenario.issues)
            if (number, place_of(issue, label.get(issue.name))) in found
        }
