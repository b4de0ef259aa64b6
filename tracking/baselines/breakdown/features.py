"""A dialogue as the paper's models see it: a sequence of act tags, or of words."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from tracking.baselines.breakdown.acts import constrain, match_acts
from tracking.dialogue import Dialogue

SEP, END, UNK = "<sep>", "<end>", "<unk>"
ACTS = ("<greet>", "<disagree>", "<agree>", "<inquire>", "<propose>", "<inform>")
TAGS = (*ACTS, UNK, SEP, END)

_WORD = re.compile(r"\w+(?=n't)|n't|'(?:s|m|d|ll|re|ve)\b|\d+(?:[.,]\d+)+|\w+|\S")


class Example(NamedTuple):
    id: str
    texts: tuple[str, ...]
    """The chat in lower case, with one speaker's consecutive messages merged."""
    acts: tuple[str, ...]
    breakdown: bool

    @property
    def words(self) -> tuple[str, ...]:
        return (*(word for text in self.texts for word in (SEP, *_WORD.findall(text))), END)


def example(dialogue: Dialogue, *, items: bool = False) -> Example:
    """`items` is for Deal or No Deal, where naming an item counts as a proposal."""
    messages = [turn for turn in dialogue.turns if turn.text is not None]
    texts = tuple(
        " ".join(turn.text or "" for turn in run).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
        for _, run in groupby(messages, key=lambda turn: turn.speaker)
    )
    tags: list[str] = []
    for acts in _acts_by_turn(dialogue, items):
        answers = tags[-1:] == ["<inquire>"]
        tags += [SEP, *([f"<{act}>" for act in acts] or ["<inform>" if answers else UNK])]
    return Example(str(dialogue.id), texts, (*tags, END), dialogue.outcome != "deal")


def _acts_by_turn(dialogue: Dialogue, items: bool) -> Iterator[list[str]]:
    """Formal moves are turns of their own, so that the flow of a message next to them can't drop them."""
    open_proposal = False
    for (_, formal), run in groupby(dialogue.turns, key=lambda turn: (turn.speaker, turn.text is None)):
        if not formal:
            yield [*constrain(match_acts(" ".join(turn.text or "" for turn in run), items=items))]
            continue
        acts: list[str] = []
        for move in run:
            if move.reject or open_proposal:
                if acts:
                    yield acts
                acts = ["disagree"]
            if not move.reject:
                acts.append("propose")
            open_proposal = not move.reject
        yield acts
