"""What a numeric issue measures, and how a number in other units converts to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from tracking.dialogue import Issue
from tracking.mentions.english import FUNCTION_WORDS, stem, words
from tracking.mentions.tokens import is_number, tokenize
from tracking.values import place_of

CURRENCIES = words("dollar euro pound yen rupee")
PERIODS = words("minute hour day week month year")
UNITS = CURRENCIES | PERIODS | {"percent"}
PER = words("a an per / each every")

_RATIOS = {
    ("hour", "minute"): 60,
    ("day", "hour"): 24,
    ("week", "day"): 7,
    ("month", "day"): 30,
    ("month", "week"): 4,
    ("year", "week"): 52,
    ("year", "month"): 12,
}
_MULTIPLES = {1000: words("k thousand thousands 1000"), 10**6: words("million millions 1000000")}
_TIME_OFF = frozenset(map(stem, words("off holiday vacation leave rest")))


def convert(number: Fraction, unit: str | None, to: str | None) -> Fraction | None:
    """The number in the other unit, or None if the two do not measure the same thing."""
    if unit == to:
        return number
    for (large, small), ratio in _RATIOS.items():
        if (unit, to) == (large, small):
            return number * ratio
        if (unit, to) == (small, large):
            return number / ratio
    return None


@dataclass(frozen=True)
class Scale:
    """An issue whose values can be given as numbers: a numeric one, or options such as "6 months"."""

    issue: Issue
    unit: str | None
    """The stem of what is counted: "dollar" in "dollars an hour"."""
    per: str | None = None
    multiple: int = 1
    """1000 for an issue that counts in thousands."""
    numbered_options: tuple[Fraction | None, ...] = ()
    counts_days_off: bool = False
    """Whether this counts the free days of a week, so that "work 5 days" means 2."""

    def place(self, number: Fraction) -> int | None:
        if self.issue.options:
            return self.numbered_options.index(number) if number in self.numbered_options else None
        place = place_of(self.issue, number)
        return place_of(self.issue, number / self.multiple) if place is None else place


def scale_of(issue: Issue) -> Scale | None:
    if issue.options:
        return _option_scale(issue)
    written = tokenize(issue.unit or "")
    name = [stem(token) for text in (issue.name, *issue.aliases) for token in tokenize(text)]
    cut = next((at for at, token in enumerate(written) if token in PER), len(written))
    multiple = next((size for size, names in _MULTIPLES.items() if names & set(written[:cut])), 1)
    counted = [token for token in written[:cut] if not any(token in names for names in _MULTIPLES.values())]
    unit = _unit_in(counted) or next((key for key in name if key in UNITS), None)
    per = _unit_in(written[cut:])
    weekly = per == "week" or "weekly" in tokenize(issue.name) or "week" in name
    days_off = unit == "day" and weekly and not _TIME_OFF.isdisjoint([*name, *written])
    return Scale(issue, unit, per, multiple, counts_days_off=days_off)


def _unit_in(tokens: Sequence[str]) -> str | None:
    keys = [stem(token) for token in tokens if token not in FUNCTION_WORDS]
    nouns = [key for key in keys if key.isalpha()]
    return next((key for key in keys if key in UNITS), nouns[-1] if nouns else None)


def _option_scale(issue: Issue) -> Scale | None:
    """Options that each hold one number, all in the unit of the first."""
    unit = None
    numbers: list[Fraction | None] = []
    for option in issue.options:
        tokens = ["1" if token == "one" else token for token in tokenize(option.name)]
        digits = [token for token in tokens if is_number(token)]
        if len(digits) != 1:
            numbers.append(None)
            continue
        own_unit = _unit_in(tokens)
        unit = unit or own_unit
        numbers.append(convert(Fraction(digits[0]), own_unit, unit))
    found = [number for number in numbers if number is not None]
    return Scale(issue, unit, numbered_options=tuple(numbers)) if 1 < len(found) == len(set(found)) else None
