"""Reads a number as a person types it, whichever country's separators they use."""

import unicodedata
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal

from babel.numbers import get_group_symbol, parse_decimal

# Between them they write 1,234.5, 1,23,456.5, 1.234,5, 1 234,5 and 1'234.5. English comes first.
_LOCALES = ("en", "en_IN", "de", "fr", "de_CH")
_PLAIN_MARKS = str.maketrans("\u2212\u2013\u2019", "--'")
_MAX_LENGTH = 40


def read_number(text: str, allows: Callable[[Decimal], bool] = lambda number: True) -> Decimal:
    """Read `3,50`, `$1,200` or `1 200`, or raise a ValueError that names the cause.

    `1,200` may be 1200 or 1.2. It is read only if `allows` rules out one of the two.
    """
    readings = possible_numbers(text)
    shown = text.strip()[:_MAX_LENGTH]
    if not readings:
        raise ValueError(f"“{shown}” is not one number, such as 20 or 12.5.")
    allowed = [number for number in readings if allows(number)] or readings[:1]
    if len(allowed) > 1:
        fraction, whole = sorted(allowed, key=abs)
        exact = f"{fraction.normalize():f}"
        clear = f"{exact}0" if len(possible_numbers(exact)) > 1 else exact
        raise ValueError(f"“{shown}” could be {whole} or {exact}. Write {whole} or {clear}.")
    return allowed[0]


def possible_numbers(text: str) -> list[Decimal]:
    plain = unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).strip()
    signs = [char for char in plain if unicodedata.category(char) == "Sc"]
    if len(plain) > _MAX_LENGTH or len(signs) > 1:
        return []
    minus, digits = plain.startswith("-"), plain.removeprefix("-").removeprefix("+")
    digits = digits.strip(" " + "".join(signs))
    if not minus and signs and digits.startswith("-"):  # As in $-400.
        minus, digits = True, digits[1:]
    if not digits or digits.strip("0123456789.,' "):
        return []
    found = dict.fromkeys(number for locale in _LOCALES for number in _in_locale(digits, locale))
    readings = [number.copy_negate() if minus and number else number for number in found]
    # Those who write dollars and pounds put a point before the cents.
    return readings[:1] if signs in (["$"], ["£"]) else readings


def _in_locale(digits: str, locale: str) -> list[Decimal]:
    group = get_group_symbol(locale)
    typed_group = unicodedata.normalize("NFKC", group).translate(_PLAIN_MARKS)
    with suppress(ValueError):
        return [parse_decimal(digits.replace(typed_group, group), locale, strict=True)]
    return []
