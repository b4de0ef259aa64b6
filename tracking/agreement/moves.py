"""Works out what one message does: what it puts forward, assents to, refuses and withdraws."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from tracking.agreement import cues
from tracking.agreement.clauses import Clause, Sentence
from tracking.mentions.mention import Mention

Assent = Literal["none", "weak", "clear", "conditional"]


@dataclass
class Move:
    """Issues are positions in the scenario, and values are places."""

    offers: dict[int, int | None] = field(default_factory=dict)
    """None is a counter that puts no one allowed value forward: a range, or a number off the scale."""
    choices: dict[int, set[int | None]] = field(default_factory=dict)
    """Alternatives, as in "Tokyo or Seoul"."""
    package: set[int] = field(default_factory=set)
    """The issues whose offers hang on a condition."""
    open_condition: bool = False
    """The condition names no value, as in "Seoul is fine if the pay is better"."""
    assent: Assent = "none"
    """An assent that names nothing."""
    accepted: set[int] = field(default_factory=set)
    """The issues that an assent names."""
    refusal: bool = False
    """A refusal that names nothing."""
    refused: set[tuple[int, int | None]] = field(default_factory=set)
    """Values turned down; None stands for whatever was offered on the issue."""
    withdrawn: set[tuple[int, int | None]] = field(default_factory=set)
    withdraws_all: bool = False


def read_move(sentences: Iterable[Sentence], nones: Mapping[int, int]) -> Move:
    """`nones` holds the "no" of each yes-or-no issue."""
    move = Move()
    for sentence in sentences:
        _read_sentence(sentence, nones, move)
    return move


def _read_sentence(sentence: Sentence, nones: Mapping[int, int], move: Move) -> None:
    conditions = [clause for clause in sentence.clauses if _is_condition(clause)]
    conditional = bool(conditions)
    move.open_condition |= any({m.kind for _, m in clause.mentions} == {"issue"} for clause in conditions)
    offered: dict[int, list[int | None]] = defaultdict(list)
    for clause in sentence.clauses:
        text = cues.LIMIT.sub("LIMIT", cues.NOT_A_REFUSAL.sub(_unless_assent, clause.text))
        asking = sentence.is_question and (clause is sentence.clauses[-1] or bool(cues.ASKING.search(text)))
        if cues.OPEN_QUESTION.search(text) and not cues.CONDITION.search(text):
            continue
        withdrawing = (
            not asking and bool(cues.WITHDRAWAL.search(text)) and not text.startswith("do not forget")
        )
        negative = withdrawing or bool(cues.NEGATION.search(text) or cues.OBJECTION.search(text))
        if withdrawing:
            _read_withdrawal(clause, move)
        if not cues.REPORT.search(text):
            for issue, place in _read_values(clause, text, negative, nones, move):
                offered[issue].append(place)
        if not asking and not text.startswith("if "):
            _read_answer(clause, text, negative, conditional, move)

    listed = any("or" in clause.words or "either" in clause.words for clause in sentence.clauses)
    for issue, places in offered.items():
        if len(set(places)) > 1 and (listed or _side_by_side(sentence, issue)):
            move.choices[issue] = set(places)
            move.offers.pop(issue, None)
        else:
            move.offers[issue] = places[-1]
            if conditional:
                move.package.add(issue)


def _unless_assent(match: re.Match[str]) -> str:
    return "sure" if match[0] in ("no problem", "not a problem", "why not", "no objection") else "_"


def _is_condition(clause: Clause) -> bool:
    polite = not clause.mentions and cues.POLITE_CONDITION.search(clause.text)
    return bool(cues.CONDITION.search(clause.text)) and not polite


def _side_by_side(sentence: Sentence, issue: int) -> bool:
    """Whether the values form a list ("Tokyo and Seoul"), rather than a change of mind."""
    return sum(
        any(m.issue == issue and m.kind == "value" for _, m in c.mentions) for c in sentence.clauses
    ) == 1 or not any(
        clause.words[0] in ("but", "so", "how", "what", "i", "we", "lets") for clause in sentence.clauses[1:]
    )


def _read_withdrawal(clause: Clause, move: Move) -> None:
    move.withdrawn.update((mention.issue, mention.place) for _, mention in clause.mentions)
    move.withdraws_all |= not clause.mentions and bool(cues.WHOLE_DEAL.search(clause.text))


def _read_values(
    clause: Clause, text: str, negative: bool, nones: Mapping[int, int], move: Move
) -> Iterable[tuple[int, int | None]]:
    """Yields what the clause puts forward, and notes what it turns down."""
    for position, mention in clause.mentions:
        if mention.kind == "issue" or (mention.kind == "thing" and cues.SUBJECT_CHANGE.search(text)):
            continue
        before = clause.before(position)
        if cues.PASSED_OVER.search(before) or (negative and _is_denied(clause, position)):
            if mention.place is not None:
                move.refused.add((mention.issue, mention.place))
            if mention.kind == "thing" and not cues.WITHDRAWAL.search(text):
                yield mention.issue, nones[mention.issue]
        elif cues.BOUND.search(before) and "LIMIT" not in text:
            yield mention.issue, None
        else:
            yield mention.issue, mention.place


def _is_denied(clause: Clause, position: int) -> bool:
    """In a negative clause, spares the first value of "Seoul not Tokyo" and the last of "no 35 then"."""
    ahead = clause.words[position + 1 : position + 4]
    if ahead[:2] == ["not", "VALUE"] or ahead == ["and", "not", "VALUE"]:
        return False
    opens_with_no = (
        clause.words[0] in ("no", "nope", "nah") and position > 1 and clause.words[1] in ("i", "we", "lets")
    )
    return not opens_with_no or bool(cues.NEGATION.search(" ".join(clause.words[1:])))


def _read_answer(clause: Clause, text: str, negative: bool, conditional: bool, move: Move) -> None:
    mentions: list[Mention] = [mention for _, mention in clause.mentions]
    if negative:
        move.refusal |= not mentions or clause.words[0] in ("no", "nope", "nah")
        valued = {mention.issue for mention in mentions if mention.kind != "issue"}
        move.refused.update((mention.issue, None) for mention in mentions if not valued)
        return
    if cues.REGRET.search(text):
        move.refusal = True
        return
    clear, weak = cues.ASSENT.search(text), cues.WEAK_ASSENT.search(text)
    if not (clear or weak):
        return
    if conditional:
        move.assent = "conditional"
    elif mentions and clear:
        move.accepted.update(mention.issue for mention in mentions)
    elif clear:
        move.assent = "clear"
    elif move.assent == "none":
        move.assent = "weak"
