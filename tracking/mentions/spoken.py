"""Turns the ways of saying an amount or a time into plain digits."""

import re
from collections.abc import Callable
from decimal import Decimal

from text_to_num import alpha2digit

DIGITS = r"(?<![0-9])[0-9]{1,15}(?:\.[0-9]{1,9})?"

_GROUPED = re.compile(r"(?<![0-9,])[0-9]{1,3}(?:(?:,[0-9]{3}){1,4}|(?: 000){1,4})(?![0-9])")
_SCALED = re.compile(rf"({DIGITS}) ?(k|grand|thousand|million|mil|dozen)\b|(?<=[$€£])({DIGITS})(m)\b")
_FACTORS = {"k": 1000, "grand": 1000, "thousand": 1000, "dozen": 12}
_PLAIN_WORDS = re.compile(r"[a-z]+(?: [a-z]+)*")
_PERIOD = "(?:hour|day|week|month|year)"
_OFTEN = r"(?= (?:(?:a|per|each|every) \w|weekly|monthly|daily|yearly))"
_LARGE = "(?=(?:thousand|million|mil|grand|dozen)\\b)"

_Rewrite = tuple[str, str | Callable[[re.Match[str]], str]]
_IN_WORDS: list[_Rewrite] = [
    (r"\b(?:(?:fifty|50) ?[-/ ] ?(?:fifty|50)|half and half|half each|halfsies)\b", "halves"),
    (rf"\bhalf an? {_LARGE}", "0.5 "),
    (rf"\b(?:a )?quarter (?:of )?an? {_LARGE}", "0.25 "),
    (r"\b(?:a )?quarter of an hour\b", "15 minutes"),
    (r"\b(?:three|3) quarters of an hour\b", "45 minutes"),
    (rf"\b(?:a|one) {_LARGE}", "1 "),
    (r"\ba (?=hundred\b)", "one "),
    (rf"\ba couple (?:of )?(?={_PERIOD}s)", "2 "),
    (r"\b(?:fortnightly|biweekly|every (?:other week|fortnight))\b", "every 2 weeks"),
    (r"\b(?:a|one) fortnight\b", "2 weeks"),
    (rf"(?:^|\ban? )({_PERIOD}) and a (half|quarter)\b", r"1 and a \2 \1"),
    (rf"\bonce{_OFTEN}", "1 times"),
    (rf"\btwice{_OFTEN}", "2 times"),
    (rf"(?<=[0-9]) ?x{_OFTEN}", " times"),
    (r"\b(?:every weekday|mon(?:day)? (?:to |through )?fri(?:day)?)\b", "5 times a week"),
    (r"\b24 ?/ ?7\b", "anytime"),
    (r"\bzero\b(?! point)", "0"),
]
_IN_DIGITS: list[_Rewrite] = [
    (r"\b([0-9]{1,15}|one) and a half\b", lambda match: f"{match[1].replace('one', '1')}.5"),
    (r"\b([0-9]{1,15}|one) and a quarter\b", lambda match: f"{match[1].replace('one', '1')}.25"),
    (r"\bhalf (?:past )?(1[0-2]|[1-9])\b(?![.:][0-9])", r"\1:30"),
    (r"\bquarter past (1[0-2]|[1-9])\b", r"\1:15"),
    (r"\bquarter to (1[0-2]|[2-9])\b", lambda match: f"{int(match[1]) - 1}:45"),
    (r"\b(1[0-2]|[1-9])[. ]([0-5][05]) ?(?=[ap]m\b)", r"\1:\2 "),
    (r"\b(1[0-2]|[1-9]):00\b", r"\1"),
]


def to_digits(text: str) -> str:
    """Makes "60,000", "60k" and "sixty thousand" alike, and "a fortnight" and "two weeks"."""
    text = _GROUPED.sub(lambda match: re.sub("[, ]", "", match[0]), text)
    for pattern, replacement in _IN_WORDS:
        text = re.sub(pattern, replacement, text)
    text = _SCALED.sub(_multiply, text)
    # Left in, "thousand" would be read on its own after the "half".
    text = re.sub(r"(?<=and a half )thousand\b", "grand", text)
    text = re.sub(r"(?<=and a half )million\b", "mil", text)
    text = re.sub(r"\b1 hundred\b", "one hundred", text)
    # The threshold leaves a lone "one" as a word, since it is mostly a pronoun.
    text = _PLAIN_WORDS.sub(lambda match: alpha2digit(match[0], "en", threshold=2), text)
    for pattern, replacement in _IN_DIGITS:
        text = re.sub(pattern, replacement, text)
    return _SCALED.sub(_multiply, text)


def _multiply(match: re.Match[str]) -> str:
    digits, word = match[1] or match[3], match[2] or match[4]
    return f"{(Decimal(digits) * _FACTORS.get(word, 10**6)).normalize():f}"
