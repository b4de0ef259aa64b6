"""Reads an amount and its unit from the words around a number."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from tracking.mentions.english import COMMON, FUNCTION_WORDS, stem, words
from tracking.mentions.tokens import SENTENCE_ENDS, is_number, ordinal
from tracking.mentions.units import CURRENCIES, PER, PERIODS, RATES, UNITS

_NOT_AMOUNTS = words("am pm things options issues times points more extra less fewer additional")
_NOT_TERMS = words("ago experience")
_PEOPLE = words("people ppl persons children men women staff pax")
_PIECES = words("pcs pieces units items")
_PAUSES = SENTENCE_ENDS | {","}
_SHARES = {"halves": 50, "half": 50, "quarter": 25, "equally": 50, "evenly": 50}
_AFTER_A_SHARE = _PAUSES | words("up upfront down now in and then")


@dataclass(frozen=True)
class Amount:
    start: int
    end: int
    number: Fraction
    unit: str | None = None
    per: str | None = None
    counts_something: bool = False
    """A plural noun follows that is no unit of the scenario, as in "3 kids"."""
    is_figure: bool = True
    """False for a word such as "a", "one" or "half", which is an amount only where it fits."""


def amount_at(tokens: Sequence[str], at: int, units: frozenset[str], width: int = 1) -> Amount | None:
    """With a width of 2, reads a pair such as "three fifty" as 350."""
    token, before = tokens[at], tokens[at - 1] if at else "."
    ahead = list(tokens[at + width : at + width + 6])
    noun = ahead[0] if ahead else "."
    if (share := _share(token, before, noun)) is not None:
        return Amount(at, at + 1, Fraction(share), "percent", is_figure=False)
    number = Fraction("".join(tokens[at : at + width])) if is_number(token) else _word(tokens, at, units)
    if number is None:
        return None

    start, end = at, at + width
    unit = per = None
    if (
        stem(before) in CURRENCIES
        and (not before.isalpha() or len(before) == 3)
        and not _ends(tokens, at - 2)
    ):
        start, unit = at - 1, stem(before)
    if start and tokens[start - 1] == "minus":
        start, number = start - 1, -number
    for offset, word in enumerate(ahead[: 1 if unit else 3]):  # "10 working hours"
        if stem(word) in units and (unit is None or stem(word) == unit):
            # Another noun may be the name, which stays a mention of its own.
            unit, end = stem(word), end + (offset == 0 and stem(word) in UNITS)
            break
        if word in FUNCTION_WORDS or not word.isalpha():
            break
    rest = list(tokens[end : end + 3])
    is_frequency = noun == "times" and len(ahead) > 1 and (ahead[1] in PER or ahead[1] in RATES)
    if is_frequency:
        unit, end, rest = "times", end + 1, ahead[1:4]
    if rest == ["and", "a", "half"]:
        number, end = number + Fraction(1, 2), end + 3
    elif len(rest) > 1 and rest[0] in PER and stem(rest[1]) in PERIODS:
        per, end = stem(rest[1]), end + 2
    elif rest and rest[0] in RATES:
        per = RATES[rest[0]]
    elif len(rest) > 1 and rest[0] in PER and rest[1].isalpha() and rest[1] not in FUNCTION_WORDS:
        per = stem(rest[1])
    elif rest and rest[0] in ("each", "apiece", "pp"):
        per = "each"

    if noun in _NOT_AMOUNTS and noun not in units and not is_frequency:
        return None
    if unit in PERIODS and (not _NOT_TERMS.isdisjoint(rest) or (unit == "year" and rest[:1] == ["old"])):
        return None
    plural = noun.isalpha() and noun.endswith("s") and noun not in COMMON
    if unit is None and (noun in _PEOPLE or noun in _PIECES):
        unit = "things"
    return Amount(start, end, number, unit, per, plural and unit is None, is_number(token))


def is_pair(tokens: Sequence[str], at: int) -> bool:
    """Whether two numbers may be one, said as a price is: "three fifty", "nineteen ninety"."""
    pair = tokens[at : at + 2]
    return len(pair) == 2 and all(map(is_number, pair)) and "".join(pair).isdigit() and len(pair[1]) == 2


def _ends(tokens: Sequence[str], at: int) -> bool:
    """Whether a currency after this token is its unit, and not the next number's."""
    return at >= 0 and is_number(tokens[at]) and tokens[at + 1].isalpha()


def _share(token: str, before: str, after: str) -> int | None:
    if token in ("half", "quarter") and (after not in _AFTER_A_SHARE or before in ("last", "next", "the")):
        return None
    return 50 if (token, after) in (("even", "split"), ("equal", "shares")) else _SHARES.get(token)


def _word(tokens: Sequence[str], at: int, units: frozenset[str]) -> Fraction | None:
    """The number in "one season", "a single payment", "a third round" and "for a year"."""
    token, before = tokens[at], tokens[at - 1] if at else "."
    ahead = list(tokens[at + 1 : at + 3]) or ["."]
    counted = stem(ahead[0]) in units
    if token in ("one", "single") and counted and before not in ("that", "this", "which", "each", "no"):
        return Fraction(1)
    if token == "one" and (ahead[0] in ("a", "per") or (ahead[0] in _PAUSES and _only(tokens, at))):
        return Fraction(1)
    if (nth := ordinal(token)) and before in ("a", "an") and counted:
        return Fraction(nth)
    if token == "a" and ahead[0] == "free" and stem(ahead[-1]) in units - UNITS:
        return Fraction(1)
    if token in ("a", "an") and _is_one_period(before, ahead):
        return Fraction(1, 2) if before == "half" else Fraction(1)
    return None


def _only(tokens: Sequence[str], at: int) -> bool:
    before = [".", ".", *tokens[max(0, at - 2) : at]]
    return before[-1] in _PAUSES | {"just", "only", "do", "say"} or before[-2:] == ["just", "the"]


def _is_one_period(before: str, ahead: list[str]) -> bool:
    """Tells the length in "for a year" from the rate in "40 an hour"."""
    lead_in = before in COMMON or before in _PAUSES or before == ":"
    rate = stem(before) in UNITS or before in ("off", "work", "times", "one")
    period = next((token for token in ahead if token not in ("full", "whole")), "")
    return lead_in and not rate and period in PERIODS
