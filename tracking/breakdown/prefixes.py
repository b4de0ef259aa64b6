"""Turns dialogues into training rows: one for each prefix."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from tracking.breakdown.acts import Flow, Window
from tracking.breakdown.data import broke_down
from tracking.breakdown.model import encode
from tracking.dialogue import Dialogue, Turn

_SMALL_TALK = [("", ""), ("", ""), ("?", ""), ("", "?")]
"""Exchanges whose acts are only unk, inquire and inform."""


class Prefixes(NamedTuple):
    acts: Tensor
    """For each row, three windows: the prefix, the prefix and a refusal, the prefix and an assent."""
    lengths: Tensor
    outcomes: Tensor
    weights: Tensor


def windows_of(dialogue: Dialogue) -> list[Window]:
    flow = Flow()
    return [flow.hear(turn) for turn in dialogue.turns]


def prefixes_of(dialogues: Sequence[Dialogue]) -> Prefixes:
    windows = []
    for dialogue in dialogues:
        flow = Flow()
        for turn in dialogue.turns:
            windows.append(flow.hear(turn))
            windows += [flow.model_copy().hear(Turn(speaker="", text=reply)) for reply in ("no", "ok")]
    acts, lengths = encode(windows)
    outcomes = torch.tensor([float(broke_down(d)) for d in dialogues for _ in d.turns])
    # Each dialogue counts once. Breakdowns run long, and would otherwise teach that length is risk.
    weights = torch.tensor([1 / len(d.turns) for d in dialogues for _ in d.turns])
    return Prefixes(acts.view(len(outcomes), 3, -1), lengths.view(-1, 3), outcomes, weights / weights.mean())


def with_small_talk(dialogue: Dialogue, chance: random.Random) -> Dialogue:
    """The same negotiation, drawn out by greetings and chatter that bear on nothing.

    The corpora's chats are terse, and mostly idle only once they have failed. Live games are not so.
    """
    turns: list[Turn] = []
    for turn in dialogue.turns:
        other = next(role for role in dialogue.scenario.roles if role != turn.speaker)
        exchanges = [("hello", "hello")] if not turns and chance.random() < 0.7 else []
        if chance.random() < (0.2 if turns else 0.6):
            exchanges += chance.choices(_SMALL_TALK, k=chance.randint(1, 4))
        for first, second in exchanges:
            turns += [Turn(speaker=turn.speaker, text=first), Turn(speaker=other, text=second)]
        turns.append(turn)
    return dialogue.model_copy(update={"turns": turns})
