"""Works out an issue's scale from its name, its unit and its options."""

from collections.abc import Sequence
from fractions import Fraction

from tracking.dialogue import Issue
from tracking.mentions.english import FUNCTION_WORDS, MONTHS, stem, words
from tracking.mentions.tokens import is_number, tokenize
from tracking.mentions.units import CURRENCIES, PER, RATES, UNITS, Scale, convert

_MONEY = frozenset(map(stem, words("price cost fee rate pay wage salary rent charge bill budget")))
_HINTS = {
    "payment": words("pay paid"),
    "minimum": words("least"),
    "advance": words("down front"),
    "upfront": words("down front"),
}
_MULTIPLES = {1000: words("k thousand thousands 1000"), 10**6: words("million millions 1000000")}
_TIME_OFF = frozenset(map(stem, words("off holiday vacation leave rest")))


def scale_of(issue: Issue) -> Scale | None:
    if issue.options:
        return _option_scale(issue)
    written, written_per = _split_at_per(tokenize(issue.unit or ""))
    titles = [_split_at_per(tokenize(text)) for text in (issue.name, *issue.aliases)]
    title = [token for head, _ in titles for token in head]
    name = [stem(token) for token in title]
    multiple = next((size for size, names in _MULTIPLES.items() if names & set(written)), 1)
    unit = _unit_in([token for token in written if not any(token in n for n in _MULTIPLES.values())])
    priced = unit is None and not _MONEY.isdisjoint(name)
    if unit is None and not priced:
        unit = next((key for key in name if key in UNITS), None)
    per = (
        _unit_in(written_per) or _unit_in(titles[0][1]) or next((RATES[t] for t in title if t in RATES), None)
    )
    counts: set[str] = set()
    if unit not in UNITS and not priced:
        counts = {stem(token) for token in title if token.endswith("s") and token not in FUNCTION_WORDS}
        counts |= {unit} if unit else set()
    hints = {stem(token) for token in title if token.isalpha() and token not in FUNCTION_WORDS} - UNITS
    hints |= {hint for token in title for hint in _HINTS.get(token, ())}
    if unit == "day" and "payment" in title:
        hints |= {"net", "within"}
    return Scale(
        issue,
        unit,
        per,
        multiple,
        counts_days_off=unit == "day" and per == "week" and not _TIME_OFF.isdisjoint([*name, *written]),
        is_money=priced or unit in CURRENCIES,
        counts=frozenset(counts),
        hints=frozenset(hints),
    )


def _split_at_per(tokens: list[str]) -> tuple[list[str], list[str]]:
    cut = next((at for at, token in enumerate(tokens) if at and token in PER), len(tokens))
    return (tokens[:cut], tokens[cut:]) if tokens[:1] != ["per"] else ([], tokens)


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
        if len(digits) != 1 or not MONTHS.isdisjoint(map(stem, tokens)):
            numbers.append(None)
            continue
        own_unit = _unit_in(tokens)
        unit = unit or own_unit
        numbers.append(convert(Fraction(digits[0]), own_unit, unit))
    found = [number for number in numbers if number is not None]
    return Scale(issue, unit, numbered_options=tuple(numbers)) if 1 < len(found) == len(set(found)) else None
