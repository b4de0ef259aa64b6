"""What a numeric issue measures, and how a number in other units converts to it."""

from dataclasses import dataclass
from fractions import Fraction

from tracking.dialogue import Issue
from tracking.mentions.english import words
from tracking.values import bounds, place_of

CURRENCIES = words("dollar euro pound yen rupee franc")
PERIODS = words("minute hour day week month year")
_MEASURES = words("percent cent metre centimetre kilometre kilogram tonne litre foot decibel")
UNITS = CURRENCIES | PERIODS | _MEASURES
RATES = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "yearly": "year"}
RATES |= {"annual": "year", "nightly": "night"}
PER = words("a an per / each every")

_RATIOS = {
    ("hour", "minute"): 60,
    ("day", "hour"): 24,
    ("week", "day"): 7,
    ("month", "day"): 30,
    ("month", "week"): 4,
    ("year", "week"): 52,
    ("year", "month"): 12,
    ("metre", "centimetre"): 100,
    ("kilometre", "metre"): 1000,
    ("tonne", "kilogram"): 1000,
}
_MONEY_UNITS = dict.fromkeys(CURRENCIES, Fraction(1)) | {"cent": Fraction(1, 100), "metre": Fraction(10**6)}
"""The "m" of "3m" is a million, in a sum of money."""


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
    is_money: bool = False
    counts: frozenset[str] = frozenset()
    """The stems of the things that it counts, if it is no measure."""
    hints: frozenset[str] = frozenset()
    """The stems of words that suggest this issue beside a number, without naming it."""

    def place(self, number: Fraction) -> int | None:
        if self.issue.options:
            return self.numbered_options.index(number) if number in self.numbered_options else None
        place = place_of(self.issue, number)
        return place_of(self.issue, number / self.multiple) if place is None else place

    def measure(self, number: Fraction, unit: str | None) -> tuple[Fraction, int] | None:
        """The number in this scale's unit and how well its own unit fits, or None if it cannot."""
        if unit is None:
            return number, 0
        if unit == self.unit or unit in self.counts:
            return number, 3
        if self.is_money and unit in _MONEY_UNITS:
            return number * _MONEY_UNITS[unit], 3 if self.unit is None and unit in CURRENCIES else 2
        if unit in ("times", "day") and self.per in PERIODS and (self.counts or self.unit == "day"):
            return number, 2  # "twice a week"
        if "night" in self.counts and (nights := convert(number, unit, "day")) is not None:
            return nights, 1
        if unit == "things" and self.counts:
            return number, 2
        if self.unit is None and not self.counts and unit in CURRENCIES:
            return number, 0
        converted = convert(number, unit, self.unit)
        return None if converted is None else (converted, 1)

    def distance(self, place: int, anchor: int | None) -> float:
        """From 0 to 1: how far the place is from the one last named, or else from the middle."""
        if self.issue.options:
            return 0 if place == anchor else 0.6
        low, high, step = bounds(self.issue)
        last = max(Fraction(1), (high - low) / step)
        return 0.5 + abs(place / last - 0.5) if anchor is None else min(1, 1.5 * abs((place - anchor) / last))
