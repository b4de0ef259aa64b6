"""Dialogue acts, by the patterns and the constrained flow of Yamaguchi et al. (2021), section 5.1."""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from tracking.dialogue import Turn

Act = Literal["sep", "greet", "disagree", "agree", "propose", "inquire", "inform", "unk"]
Window = tuple[Act, ...]
"""The acts of the latest merged turns, with "sep" before each turn."""

WINDOW_TURNS = 6
"""The model sees this many merged turns, so a long game looks no different from a short one."""

_PAPER: dict[Act, str] = {
    "greet": "hi|hello|yo|hey|hiya|howdy|how are you|good (?:day|afternoon|morning)",
    "disagree": "isn'?t|worse|bad|sorry|no(?! prob| worries)|not|nothing|don'?t|can'?t|cannot|afraid"
    "|a lot (?:lower|higher)|too (?:much|high|low)",
    "agree": "ok|okay|no problem|yes|great|perfect|thanks|gracias|thx|thank you|pleasure|fine|deal|cool"
    "|that works|(?:that|it) will work|(?:sounds|very|looks) good|i can do",
    "propose": r"come down|highest|lowest|go (?:higher|lower)|i would like|balls?|hats?|books?",
    "inquire": "what|where|when|which|how'?s|how about|how does|(?:do|did|will|would|could|are) you"
    "|(?:do|did|could) we|do i|let me know",
}
# Everyday assents and refusals that the paper's table misses. Without them a live risk ignores them.
_ADDED: dict[Act, str] = {
    "disagree": "|won'?t|doesn'?t|nope|unacceptable",
    "agree": "|works for me|agreed|i agree|i accept|sure|alright|yeah|yep|yea|yup|k+|np|no probs?|no worries",
}
_SIGNS: dict[Act, str] = {"propose": r"|\d", "inquire": r"|\?"}
_PATTERNS = {
    act: re.compile(rf"\b(?:{words}{_ADDED.get(act, '')})\b{_SIGNS.get(act, '')}")
    for act, words in _PAPER.items()
}
_STAGE: dict[Act, int] = {"greet": 0, "disagree": 0, "agree": 0, "propose": 1, "inquire": 2}


def match_acts(text: str) -> list[Act]:
    """Every act whose pattern occurs in the text, in the order of their first matches."""
    text = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    starts = {act: match.start() for act, pattern in _PATTERNS.items() if (match := pattern.search(text))}
    return sorted(starts, key=starts.__getitem__)


def constrain(matched: Sequence[Act]) -> list[Act]:
    """Keeps acts while they follow the flow: one of greet, agree and disagree; propose; inquire."""
    kept: list[Act] = []
    for act in matched:
        if act == "agree" and "disagree" in matched:
            continue
        if kept and _STAGE[act] <= _STAGE[kept[-1]]:
            break
        kept.append(act)
    return kept


def _acts_of(turn: Turn) -> list[Act]:
    if turn.text is not None:
        return match_acts(turn.text)
    return ["disagree"] if turn.reject else ["propose"]


class Flow(BaseModel):
    """The latest merged turns. The last one stays open for as long as its speaker goes on."""

    closed: list[list[Act]] = []
    speaker: str | None = None
    matched: list[Act] = []

    def hear(self, turn: Turn) -> Window:
        """Takes in one turn, and returns what the model should see after it."""
        acts = _acts_of(turn)
        merged = list(dict.fromkeys(self.matched + acts))
        # A formal move always counts, so one that the open turn would swallow starts a new turn.
        swallowed = turn.text is None and constrain(merged) != constrain(self.matched) + acts
        if self.speaker is not None and (turn.speaker != self.speaker or swallowed):
            self.closed = [*self.closed, self._open_turn()][1 - WINDOW_TURNS :]
            merged = acts
        self.speaker, self.matched = turn.speaker, merged

        window: list[Act] = []
        for merged_turn in [*self.closed, self._open_turn()]:
            window += ["sep", *merged_turn]
        return tuple(window)

    def _open_turn(self) -> list[Act]:
        answers = bool(self.closed) and self.closed[-1][-1] == "inquire"
        return constrain(self.matched) or ["inform" if answers else "unk"]
