"""The Oracle-Tracker of the paper's Algorithm 1, which reads the corpus's own dialogue acts."""

from collections.abc import Sequence

from tracking.baselines.agreement.spans import Agreed
from tracking.corpora.gpt_negochat import Act
from tracking.dialogue import Dialogue


def track(dialogue: Dialogue, acts: Sequence[Sequence[Act]]) -> list[Agreed]:
    """An acceptance takes all of the partner's open offers, and a rejection clears both sides'."""
    offers: dict[str, Agreed] = {}
    agreed: Agreed = {}
    states = []
    for turn, turn_acts in zip(dialogue.turns, acts, strict=True):
        for kind, issue, value in turn_acts:
            if kind == "accept":
                for partner in [role for role in offers if role != turn.speaker]:
                    agreed = agreed | offers.pop(partner)
            elif kind == "reject":
                offers.clear()
            elif kind == "offer" and issue is not None and value is not None:
                offers.setdefault(turn.speaker, {})[issue] = value
        states.append(agreed)
    return states
