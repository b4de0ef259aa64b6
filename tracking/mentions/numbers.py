"""Decides which issue each amount belongs to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from tracking.mentions.amounts import Amount, amount_at, is_pair
from tracking.mentions.closeness import closeness_of
from tracking.mentions.mention import Context, Mention
from tracking.mentions.tokens import is_number
from tracking.mentions.units import CURRENCIES, PERIODS, Scale
from tracking.mentions.vocabulary import Vocabulary

_TOSS_UP = 0.07
_SMALL_WORDS = {"one": 1, "single": 1, "once": 1, "twice": 2, "none": 0, "nothing": 0}


class _Claim(NamedTuple):
    score: float
    issue: int
    place: int | None


def find_numbers(
    vocabulary: Vocabulary, tokens: Sequence[str], names: Sequence[Mention], context: Context
) -> Iterator[Mention]:
    named = {at: name for name in names for at in range(name.start, name.end)}
    claimed: list[tuple[Amount, list[_Claim]]] = []
    for at in range(len(tokens)):
        if at in named or (claimed and at < claimed[-1][0].end):
            continue
        for amounts in _readings(vocabulary, tokens, at):
            claims = [c for amount in amounts for c in _claims(vocabulary, amount, tokens, named, context)]
            if len(amounts) == 1 or any(claim.place is not None for claim in claims):
                start = max(amounts[0].start, claimed[-1][0].end if claimed else 0)  # a sign between two
                claimed.append((replace(amounts[0], start=start), claims))
                break

    # The surest numbers choose first, and the others lean to the issues that are left.
    taken: dict[int, int | None] = {}
    for amount, claims in sorted(claimed, key=lambda entry: -_lead(entry[1])):
        ranked = [c._replace(score=c.score - _crowding(c, taken, amount, tokens)) for c in claims]
        if ranked and (len(ranked) == 1 or _lead(ranked) > _TOSS_UP):
            best = max(ranked, key=lambda claim: claim.score)
            taken[best.issue] = best.place
            yield Mention(amount.start, amount.end, best.issue, "value", best.place)


def find_possible_numbers(vocabulary: Vocabulary, tokens: Sequence[str]) -> Iterator[Mention]:
    """Every allowed value that a number could stand for, whichever issue the words around it favour."""
    for at, token in enumerate(tokens):
        amounts = [amount for reading in _readings(vocabulary, tokens, at) for amount in reading]
        if not amounts and (token in _SMALL_WORDS or is_number(token)):
            amounts = [Amount(at, at + 1, Fraction(_SMALL_WORDS.get(token, token)))]
        for issue, scale in vocabulary.scales.items():
            places = [rated[1] for amount in amounts if (rated := _rate(amount, scale, 4, True, tokens))]
            if scale.counts_days_off:  # the days worked, or a slip of the unit
                numbers = [amount.number for amount in amounts if amount.unit in ("day", "week")]
                places += [scale.place(days) for number in numbers for days in (number, 7 - number)]
            for place in dict.fromkeys(places):
                if place is not None:
                    yield Mention(at, at + 1, issue, "value", place)


def _readings(vocabulary: Vocabulary, tokens: Sequence[str], at: int) -> Iterator[list[Amount]]:
    """First the pair's, if two numbers may be one ("three fifty" is 350 or 3.50), then the number's own."""
    if is_pair(tokens, at) and (pair := amount_at(tokens, at, vocabulary.units, width=2)):
        yield [pair, replace(pair, number=pair.number / 100)]
    if amount := amount_at(tokens, at, vocabulary.units):
        yield [amount]


def _claims(
    vocabulary: Vocabulary,
    amount: Amount,
    tokens: Sequence[str],
    named: Mapping[int, Mention],
    context: Context,
) -> Iterator[_Claim]:
    closeness = closeness_of(amount, tokens, named, vocabulary.scales)
    for issue, scale in vocabulary.scales.items():
        close, on_topic = closeness.get(issue, 0), issue in context.topic
        expected = close or on_topic or amount.per or "share" in scale.hints
        if not amount.is_figure and amount.unit in (None, "percent") and not expected:
            continue
        if rated := _rate(amount, scale, close, on_topic, tokens):
            score, place = rated
            anchor = context.topic.get(issue, context.standing.get(issue))
            if place is not None:
                score += 0.2 * scale.is_money - 0.8 * scale.distance(place, anchor)
                score -= 0.5 * (issue in context.settled and place != anchor)
            if place is not None or amount.is_figure or amount.unit not in (None, "percent"):
                yield _Claim(score, issue, place)


def _lead(claims: list[_Claim]) -> float:
    scores = sorted([0.0, 0.0, *(claim.score for claim in claims)])
    return scores[-1] - scores[-2]


def _crowding(claim: _Claim, taken: Mapping[int, int | None], amount: Amount, tokens: Sequence[str]) -> float:
    """A second number is for another issue, unless the two make a range or a choice."""
    if claim.issue not in taken or taken[claim.issue] == claim.place:
        return 0
    sides = tokens[max(0, amount.start - 2) : amount.start][::-1], tokens[amount.end : amount.end + 2]
    listed = any(len(side) == 2 and side[0] in ("or", "to", "-") and is_number(side[1]) for side in sides)
    return -1.5 if listed else 1.2


def _rate(
    amount: Amount, scale: Scale, closeness: int, on_topic: bool, tokens: Sequence[str]
) -> tuple[float, int | None] | None:
    """The evidence that the amount is a value of this issue, and its place. None rules the issue out."""
    measured = scale.measure(amount.number, amount.unit)
    if measured is None and scale.unit is None and closeness >= 3:
        measured = amount.number, 0
    if measured is None or (amount.counts_something and closeness < 4 and not scale.counts):
        return None
    number, fit = measured
    score: float = closeness + on_topic + fit - 2 * (amount.counts_something and closeness < 4)
    if amount.per and scale.per:
        alike = amount.per not in PERIODS and scale.per not in PERIODS  # "a head", "per person"
        score += 2 if amount.per == scale.per or alike else -1
    elif amount.per and amount.unit is None:
        if scale.unit in PERIODS and amount.per in PERIODS and closeness < 4:
            return None  # "5 an hour" is a price
        score += scale.is_money
    if scale.unit == "pm" and amount.start and tokens[amount.start - 1] in ("at", "by", "until", "till"):
        score += 2

    if scale.counts_days_off and closeness < 4 and _days_worked(amount, tokens):
        number = 7 - number
    place = scale.place(number)
    if place is None and number < 0:
        place = scale.place(-number)  # the minus was a dash
    if place is None and amount.unit in (None, *CURRENCIES) and 0 < number < 1000 and amount.is_figure:
        place = None if amount.counts_something else scale.place(number * 1000)  # "90" for 90,000
        if place is not None and not (on_topic or closeness or number >= 10):
            return None
        score -= 0.6 * (place is not None)
    if place is not None:
        return score + 3, place
    # A value that is not allowed still counters an offer, if it is plainly about this issue.
    if score >= 3 or (on_topic and amount.unit is None and not scale.issue.options):
        return score + 0.1, None
    return None


def _days_worked(amount: Amount, tokens: Sequence[str]) -> bool:
    before, after = tokens[max(0, amount.start - 2) : amount.start], tokens[amount.end : amount.end + 2]
    before = before if before[-1:] in (["only"], ["just"]) else before[-1:]
    return "off" not in after and not {"work", "working", "workweek"}.isdisjoint(
        [*before, *after[: 2 if "of" in after else 1]]
    )
