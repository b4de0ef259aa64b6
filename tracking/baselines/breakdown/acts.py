"""Dialogue acts, by the patterns (Table 4) and the constrained flow (Figure 1) of Yamaguchi et al. (2021)."""

import re
from collections.abc import Sequence
from typing import Literal

Act = Literal["greet", "disagree", "agree", "propose", "inquire"]

_PHRASES: dict[Act, str] = {
    "greet": "hi|hello|yo|hey|hiya|howdy|how are you|good (?:day|afternoon|morning)",
    # The table lists "no problem" as an assent, which it could never be if its "no" counted here.
    "disagree": "isn't|worse|bad|sorry|no(?! problem)|not|nothing|don't|can't|cannot|afraid"
    "|a lot (?:lower|higher)|too (?:much|high|low)",
    "agree": "ok|okay|no problem|yes|great|perfect|thanks|gracias|thx|thank you|pleasure|fine|deal|cool"
    "|that works|(?:that|it) will work|(?:sounds|very|looks) good|i can do",
    "propose": "come down|highest|lowest|go (?:higher|lower)|i would like",
    "inquire": "what|where|when|which|how's|how about|how does|(?:do|did|will|would|could|are) you"
    "|(?:do|did|could) we|do i|let me know",
}
_SIGNS: dict[Act, str] = {"propose": r"|\d", "inquire": r"|\?"}
_GENERIC = {act: re.compile(rf"\b(?:{phrases})\b{_SIGNS.get(act, '')}") for act, phrases in _PHRASES.items()}
_WITH_ITEMS = _GENERIC.copy()
_WITH_ITEMS["propose"] = re.compile(_GENERIC["propose"].pattern + r"|\b(?:ball|hat|book)s?\b")
_STAGE: dict[Act, int] = {"greet": 0, "disagree": 0, "agree": 0, "propose": 1, "inquire": 2}


def match_acts(text: str, *, items: bool = False) -> list[Act]:
    """Every act whose pattern occurs in the text, in the order of their first matches.

    `items` adds the patterns that the table has for Deal or No Deal alone: naming an item proposes.
    """
    text = " ".join(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())
    patterns = _WITH_ITEMS if items else _GENERIC
    starts = {act: match.start() for act, pattern in patterns.items() if (match := pattern.search(text))}
    return sorted(starts, key=starts.__getitem__)


def constrain(acts: Sequence[Act]) -> list[Act]:
    """Keeps acts for as long as they follow the flow: one of greet, agree and disagree; propose; inquire.

    Where both are there, disagree wins over agree.
    """
    kept: list[Act] = []
    for act in acts:
        if act == "agree" and "disagree" in acts:
            continue
        if kept and _STAGE[act] <= _STAGE[kept[-1]]:
            break
        kept.append(act)
    return kept
