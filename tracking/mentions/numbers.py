"""Finds numbers, reads their units, and decides which issue each belongs to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from tracking.mentions.english import COMMON, FUNCTION_WORDS, stem, words
from tracking.mentions.mention import Mention
from tracking.mentions.tokens import SENTENCE_ENDS, is_number
from tracking.mentions.units import CURRENCIES, PER, PERIODS, UNITS, Scale, convert
from tracking.mentions.vocabulary import Vocabulary

_REACH = 10
_SIGNS = words("$ € £ ¥ ₹")
_LINKS = words("for of in as the a an on per / my your")
_NOT_AMOUNTS = words("am pm people things options issues times points more extra less fewer additional")
_NOT_TERMS = words("ago old experience")
_RATES = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "yearly": "year"}


@dataclass(frozen=True)
class _Amount:
    start: int
    end: int
    number: Fraction
    unit: str | None
    per: str | None
    counts_something: bool
    """A plural noun follows that is no unit of the scenario, as in "3 kids"."""


def find_numbers(
    vocabulary: Vocabulary, tokens: Sequence[str], names: Sequence[Mention], topic: Mapping[int, int | None]
) -> Iterator[Mention]:
    named = {at: name for name in names for at in range(name.start, name.end)}
    units = UNITS | {scale.unit for scale in vocabulary.scales.values() if scale.unit}
    end = 0
    for at in range(len(tokens)):
        if at < end or at in named or (amount := _amount_at(tokens, at, units)) is None:
            continue
        end = amount.end
        closeness = _closeness(amount, tokens, named)
        candidates = []
        for issue, scale in vocabulary.scales.items():
            if rated := _rate(amount, scale, closeness.get(issue, 0), issue in topic, tokens):
                score, place = rated
                anchor = topic.get(issue)
                distance = (
                    1.0 if place is None or anchor is None else abs(place - anchor) / (place + anchor + 1)
                )
                candidates.append((score, -distance, issue, place))
        candidates.sort(key=lambda candidate: candidate[:2], reverse=True)
        if candidates and not (len(candidates) > 1 and candidates[0][:2] == candidates[1][:2]):
            yield Mention(amount.start, amount.end, candidates[0][2], "value", candidates[0][3])


def _amount_at(tokens: Sequence[str], at: int, units: frozenset[str]) -> _Amount | None:
    before = tokens[at - 1] if at else "."
    ahead = list(tokens[at + 1 : at + 7])
    if is_number(tokens[at]):
        number = Fraction(tokens[at])
    elif tokens[at] == "one" and ahead and stem(ahead[0]) in units:
        number = Fraction(1)
    elif tokens[at] in ("a", "an") and _is_one_period(before, ahead):
        number = Fraction(1, 2) if before == "half" else Fraction(1)
    else:
        return None

    start, end = at, at + 1
    unit = per = None
    if before in _SIGNS:
        start, unit = at - 1, stem(before)
    if start and tokens[start - 1] == "minus":
        start, number = start - 1, -number
    for offset, token in enumerate(ahead[: 1 if unit else 3]):  # "10 working hours"
        if stem(token) in units and (unit is None or stem(token) == unit):
            unit, end = stem(token), end + (offset == 0)
            break
        if token in FUNCTION_WORDS or not token.isalpha():
            break
    rest = list(tokens[end : end + 3])
    if rest == ["and", "a", "half"]:
        number, end = number + Fraction(1, 2), end + 3
    elif len(rest) > 1 and rest[0] in PER and stem(rest[1]) in PERIODS:
        per, end = stem(rest[1]), end + 2
    elif rest and rest[0] in _RATES:
        per = _RATES[rest[0]]

    noun = ahead[0] if ahead else ""
    if (noun in _NOT_AMOUNTS and noun not in units) or (unit in PERIODS and not _NOT_TERMS.isdisjoint(rest)):
        return None
    plural = noun.isalpha() and noun.endswith("s") and noun not in COMMON
    return _Amount(start, end, number, unit, per, plural and unit is None)


def _is_one_period(before: str, ahead: list[str]) -> bool:
    """Tells the length in "for a year" from the rate in "40 an hour"."""
    lead_in = before in COMMON or before in SENTENCE_ENDS or before in (",", ":")
    rate = stem(before) in UNITS or before in ("off", "work", "times")
    period = next((token for token in ahead[:2] if token not in ("full", "whole")), "")
    return lead_in and not rate and period in PERIODS


def _closeness(amount: _Amount, tokens: Sequence[str], named: Mapping[int, Mention]) -> dict[int, int]:
    """How strongly the issues named around the number claim it, from 1 to 4."""
    closeness: dict[int, int] = {}
    strength = 3
    for at in range(amount.start - 1, max(-1, amount.start - 1 - 2 * _REACH), -1):
        if tokens[at] in SENTENCE_ENDS or amount.start - at > _REACH:
            if closeness:
                break
            strength = min(strength, 2)
        if at in named:
            closeness.setdefault(named[at].issue, strength)
        if at in named or tokens[at] in ("and", "but", "with") or is_number(tokens[at]):
            strength = 1
    claimed = 3 in closeness.values()

    strength = 4
    for at in range(amount.start + 1, min(len(tokens), amount.end + _REACH)):
        if tokens[at] in SENTENCE_ENDS:
            break
        if at in named:
            name = named[at]
            # In "rent 900 deposit 500", the second name belongs to the second number.
            following = [
                t for t in tokens[name.end : name.end + 3] if t not in _SIGNS and t not in ("of", "at", ":")
            ]
            taken = claimed and bool(following) and is_number(following[0])
            closeness[name.issue] = max(closeness.get(name.issue, 0), 1 if taken else strength)
            strength = strength if at < amount.end else 1
        elif (
            at >= amount.end
            and tokens[at] not in _LINKS
            and (tokens[at] in FUNCTION_WORDS or not tokens[at].isalpha())
        ):
            strength = 1
    return closeness


def _rate(
    amount: _Amount, scale: Scale, closeness: int, on_topic: bool, tokens: Sequence[str]
) -> tuple[float, int | None] | None:
    """The evidence that the amount is a value of this issue, and its place. None rules the issue out."""
    number: Fraction | None = amount.number
    score: float = closeness + on_topic
    if amount.unit and scale.unit:
        number = convert(amount.number, amount.unit, scale.unit)
        score += 3 if amount.unit == scale.unit else 1
    elif amount.unit and amount.unit not in CURRENCIES and closeness < 3:
        return None
    if number is None or (amount.counts_something and closeness < 4):
        return None
    if amount.per and scale.per:
        score += 2 if amount.per == scale.per else -1
    elif amount.per and amount.unit is None and scale.unit in PERIODS and closeness < 4:
        return None  # "5 an hour" is a price

    if scale.counts_days_off and closeness < 4 and _days_worked(amount, tokens):
        number = 7 - number
    place = scale.place(number)
    if place is None and number < 0:
        place = scale.place(-number)  # the minus was a dash
    if place is None and amount.unit in (None, *CURRENCIES) and (on_topic or closeness) and number < 1000:
        place = scale.place(number * 1000)  # "90" for 90,000
        score -= 0.5 * (place is not None)
    if place is not None:
        return score + 3, place
    # A value that is not allowed still counters an offer, if it is plainly about this issue.
    return (
        (score, None)
        if score >= 3 or (on_topic and amount.unit is None and not scale.issue.options)
        else None
    )


def _days_worked(amount: _Amount, tokens: Sequence[str]) -> bool:
    before, after = tokens[max(0, amount.start - 1) : amount.start], tokens[amount.end : amount.end + 2]
    return "off" not in after and not {"work", "working", "workweek"}.isdisjoint(
        [*before, *after[: 2 if "of" in after else 1]]
    )
