"""Works out what one message does: what it puts forward, assents to, refuses and withdraws."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from tracking.agreement.rules import cues
from tracking.agreement.rules.clauses import Clause, Sentence

Term = tuple[int, int | None]
"""An issue and a place. In a refusal or a withdrawal, None stands for whatever value is on the table."""


@dataclass
class Move:
    """Issues are positions in the scenario, and values are places."""

    offers: dict[int, int | None] = field(default_factory=dict)
    """None is a counter that puts no allowed value forward: a bound, or a number off the scale."""
    choices: dict[int, set[int | None]] = field(default_factory=dict)
    """Alternatives, as in "Tokyo or Seoul"."""
    floors: set[int] = field(default_factory=set)
    """Offers such as "at least 35", which the partner can take up only by naming them."""
    remarks: set[int] = field(default_factory=set)
    """Offers that may be mere comment, as in "450 is below my rate": they never take up the partner's."""
    package: set[int] = field(default_factory=set)
    """The issues whose offers hang on a condition."""
    open_condition: bool = False
    """The condition names no value, as in "Seoul is fine if the pay is better"."""
    assent: Literal["none", "weak", "clear", "conditional"] = "none"
    """An assent that names nothing."""
    accepted: set[int] = field(default_factory=set)
    """The issues that an assent names."""
    refusal: bool = False
    """A refusal that names nothing."""
    regret: bool = False
    """A "sorry", which declines more softly."""
    refused: set[Term] = field(default_factory=set)
    withdrawn: set[Term] = field(default_factory=set)
    retracts: Literal["nothing", "latest", "everything"] = "nothing"
    """A withdrawal that names nothing."""
    formal: bool = False


def read_move(sentences: Iterable[Sentence], nones: Mapping[int, int]) -> Move:
    """`nones` holds the place of "none", "no" or zero for each issue that has one."""
    move = Move()
    echoed: list[Term] = []
    for sentence in sentences:
        opening = sentence.clauses[0]
        if echoed and not opening.mentions and opening.is_negative:  # "Sydney? No way."
            _take_back(echoed, move)
        assent = move.assent
        offered = _read_sentence(sentence, nones, move)
        _put_forward(offered, sentence, move)
        echoed = offered if sentence.is_question and len(opening.words) == len(offered) else []
        if move.assent != assent and _deflects(sentence, move):
            move.assent = assent
    return move


def _read_sentence(sentence: Sentence, nones: Mapping[int, int], move: Move) -> list[Term]:
    """Notes the sentence's answers and refusals, and returns the values that it speaks for."""
    conditional = sentence.is_conditional
    if not conditional and cues.CONCESSION.search(sentence.clauses[-1].text):  # "40 is a bit high, but ok"
        named = {mention.issue for clause in sentence.clauses for _, mention in clause.mentions}
        move.accepted |= named
        move.assent = move.assent if named else "clear"
        return []
    if cues.BARE_CONDITION.search(sentence.clauses[0].text):  # "Only if I get 45"
        move.assent = "conditional"
    offered: list[Term] = []
    for clause in sentence.clauses:
        text = clause.text
        if cues.OPEN_QUESTION.search(text) and not clause.is_condition:
            continue
        asking = sentence.is_question and (clause is sentence.clauses[-1] or bool(cues.ASKING.search(text)))
        if not clause.mentions and cues.INABILITY.search(text):  # "I'd love to do Sydney, but I can't"
            move.refused.update(offered)
            offered = []
        if not cues.REPORT.search(text):
            offered += _read_values(clause, nones, move)
        if asking or text.startswith("if "):
            continue
        if clause.is_negative:
            _read_refusal(clause, conditional, move)
        else:
            _read_assent(clause, conditional, move)
    if move.assent == "weak" and any(clause.words[0] == "but" for clause in sentence.clauses[1:2]):
        move.assent = "clear"  # "ok, but" concedes the rest
    return offered


def _read_values(clause: Clause, nones: Mapping[int, int], move: Move) -> Iterator[Term]:
    for position, mention in clause.mentions:
        before = clause.before(position)
        term = mention.issue, mention.place
        if mention.kind == "issue":
            if cues.EXCEPTION.search(before):
                move.refused.add(term)
            elif mention.issue in nones and cues.WAIVER.search(before) and not clause.is_negative:
                yield mention.issue, nones[mention.issue]
        elif mention.kind == "thing" and cues.SUBJECT_CHANGE.search(clause.text):
            continue
        elif clause.is_negative or cues.EXCEPTION.search(before) or cues.PASSED_OVER.search(before):
            if mention.kind == "thing" and len(cues.NEGATION.findall(before)) == 2:
                move.refused.add((mention.issue, nones[mention.issue]))  # "I won't go without a car"
                continue
            if mention.place is not None:
                move.refused.add(term)
            if mention.kind == "thing" and not cues.WITHDRAWAL.search(clause.text):
                yield mention.issue, nones[mention.issue]
        elif cues.BOUND.search(before) and "LIMIT" not in clause.text:
            move.offers.setdefault(mention.issue, None)
        else:
            if cues.FLOOR.search(before):
                move.floors.add(mention.issue)
            if clause.remarks_on(position):
                move.remarks.add(mention.issue)
            else:
                move.remarks.discard(mention.issue)
            yield term


def _put_forward(offered: list[Term], sentence: Sentence, move: Move) -> None:
    places: dict[int, list[int | None]] = defaultdict(list)
    for issue, place in offered:
        places[issue].append(place)
    adds_another = bool(cues.ANOTHER.search(" ".join(clause.text for clause in sentence.clauses)))
    for issue, named in places.items():
        earlier = move.offers.get(issue)
        if adds_another and earlier is not None:
            named = [earlier, *named]
        if sentence.clauses[0].words[0] == "or" or (len(set(named)) > 1 and not sentence.changes_course):
            move.choices[issue] = set(named)
            move.offers.pop(issue, None)
        else:
            move.offers[issue] = named[-1]
            if sentence.is_conditional:
                move.package.add(issue)
    if sentence.is_conditional and (places or move.assent == "conditional"):
        valued = [any(m.kind != "issue" for _, m in clause.mentions) for clause in sentence.clauses]
        move.open_condition |= any(
            not has_value and (clause.is_condition or bool(clause.mentions))
            for clause, has_value in zip(sentence.clauses, valued, strict=True)
        )


def _take_back(terms: list[Term], move: Move) -> None:
    move.refused.update(terms)
    for issue, _ in terms:
        move.offers.pop(issue, None)


def _read_refusal(clause: Clause, conditional: bool, move: Move) -> None:
    mentions = [mention for _, mention in clause.mentions]
    values = {(mention.issue, mention.place) for mention in mentions if mention.kind != "issue"}
    issues: set[Term] = {(mention.issue, None) for mention in mentions if not values}
    move.refused |= issues
    if not mentions and not cues.NO_NEED.search(clause.text):
        move.refusal = True
    if conditional:
        return
    if cues.WITHDRAWAL.search(clause.text):
        move.withdrawn |= values | issues
        for issue, _ in values | issues:  # naming it earlier in the message did not offer it
            if (issue, None) in issues or (issue, move.offers.get(issue)) in values:
                move.offers.pop(issue, None)
        if not mentions:
            move.retracts = "everything" if cues.WHOLE_DEAL.search(clause.text) else "latest"
    elif len({mention.issue for mention in mentions}) == 1 and not cues.SUBJECT_CHANGE.search(clause.text):
        # To refuse a value outright is to withdraw from it, unlike Sydney in "40 is too much for Sydney".
        move.withdrawn |= {(issue, place) for issue, place in values if place is not None}


def _read_assent(clause: Clause, conditional: bool, move: Move) -> None:
    clear = cues.ASSENT.search(clause.text)
    if not clear and cues.REGRET.search(clause.text):
        move.regret = True
    elif not clear and not cues.WEAK_ASSENT.search(clause.text):
        return
    elif conditional:
        move.assent = "conditional"
    elif clear and (named := [m.issue for at, m in clause.mentions if not clause.excepts(at)]):
        move.accepted.update(named)
    elif clear:
        move.assent = "clear"
    elif move.assent == "none":
        move.assent = "weak"


def _deflects(sentence: Sentence, move: Move) -> bool:
    """Whether an "ok" only leads into stalling, a question or a new attempt."""
    text = " ".join(clause.text for clause in sentence.clauses)
    if cues.STALLING.search(text):
        return move.assent == "weak" or len(sentence.clauses[0].words) == 1
    if any(cues.OPEN_QUESTION.search(clause.text) for clause in sentence.clauses):
        return move.assent == "weak"
    return move.assent == "weak" and bool(cues.NEW_ATTEMPT.search(text))
