"""The experiment of section 4.2: dialogue acts and their values from one utterance."""

from collections.abc import Iterable, Mapping, Sequence

from tracking.baselines.agreement.examples import Example
from tracking.baselines.agreement.spans import spell
from tracking.corpora.gpt_negochat import Act
from tracking.dialogue import Dialogue

TRAINING_DIALOGUES = 10

Acts = Mapping[str, Sequence[Sequence[Act]]]


def examples(dialogues: Iterable[Dialogue], acts: Acts) -> list[Example]:
    return [
        Example(f"dialogue acts: {turn.text}", "; ".join(map(_write, turn_acts)))
        for dialogue in dialogues
        for turn, turn_acts in zip(dialogue.turns, acts[str(dialogue.id)], strict=True)
    ]


def is_right(answer: str, expected: str) -> bool:
    """Every act, issue and value must match, in any order."""
    return set(answer.replace(" ", "").split(";")) == set(expected.replace(" ", "").split(";"))


def _write(act: Act) -> str:
    if act.issue is None:
        return act.kind
    return f"{act.kind} {spell(act.issue)}" + ("" if act.value is None else f" = {spell(act.value)}")
