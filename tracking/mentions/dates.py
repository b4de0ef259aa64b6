"""Other ways of naming an option that is a date or a time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from tracking.dialogue import Scenario
from tracking.mentions.english import MONTHS, stem
from tracking.mentions.mention import Mention
from tracking.mentions.tokens import ordinal, tokenize

_PARTS_OF_A_MONTH = (
    ("early", "start of", "beginning of"),
    ("mid", "middle of"),
    ("late", "end of"),
)


def date_forms(name: str) -> Iterator[list[str]]:
    """For "15 June", "mid June"; for "Mid June", "middle of June"; for "4:30 pm", "4:30"."""
    tokens = tokenize(name)
    yield from ([token] for token in tokens if ":" in token[1:] and len(tokens) == 2)
    month, days = _date(tokens)
    if month is None:
        return
    for third, parts in enumerate(_PARTS_OF_A_MONTH):
        if (days and min(2, (days[0] - 1) // 10) == third) or " ".join(tokens[:-1]) in parts:
            yield from ([*part.split(), month] for part in parts)
    for day in map(str, days):
        yield from ([day, month], [month, day], [day, "of", month], [month, "the", day])
    if month == "may":  # the other months are found as words of the name
        yield [month]


def days_of(scenario: Scenario) -> dict[int, list[tuple[int, int]]]:
    """For each day of the month, the (issue, place) of the options that fall on it."""
    days = defaultdict(list)
    for number, issue in enumerate(scenario.issues):
        for place, option in enumerate(issue.options):
            for day in _date(tokenize(option.name))[1]:
                days[day].append((number, place))
    return dict(days)


def find_days(
    days: Mapping[int, list[tuple[int, int]]], tokens: Sequence[str], taken: Collection[int]
) -> Iterator[Mention]:
    """Reads "the 15th" as the only option on that day."""
    for at, token in enumerate(tokens):
        options = days.get(ordinal(token) or 0, [])
        with_month = not MONTHS.isdisjoint(map(stem, tokens[at + 1 : at + 3]))
        if len(options) == 1 and at and tokens[at - 1] == "the" and at not in taken and not with_month:
            yield Mention(at, at + 1, options[0][0], "value", options[0][1])


def _date(tokens: Sequence[str]) -> tuple[str | None, list[int]]:
    keys = [stem(token) for token in tokens]
    month = next((key for key in keys if key in MONTHS), None)
    return month, [int(key) for key in keys if month and key.isdecimal() and len(key) < 3 and int(key)]
