"""Splits text into lower-case words, plain numbers and signs."""

import re
import unicodedata
from decimal import Decimal

from text_to_num import alpha2digit

SENTENCE_ENDS = frozenset(".!?;\n")

_CONTRACTIONS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"[\u2018\u2019`]", "'"),
        (r"[\u2013\u2014]", " - "),
        (r"\b(?:can'?t|cannot)\b", "can not"),
        (r"\bwon'?t\b", "will not"),
        (r"\b(do|does|did|is|are|was|were|would|could|should|have|has|ai)n'?t\b", r"\1 not"),
        (r"\b(that|what|there|how)'?s\b", r"\1 is"),
        (r"\bi'?m\b", "i am"),
        (r"'ll\b|(?<=\bi)ll\b", " will"),
        (r"'d\b|(?<=\bi)d\b", " would"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"\blet's\b", "lets"),
        (r"'s\b", " is"),
        (r"\bw/o\b", "without"),
        (r"\bu\b", "you"),
        (r"(?:^|(?<=[^0-9][ (]))[-\u2212](?=[0-9])", "minus "),
        (r"\bper cent\b", "percent"),
        (r"\b([ap])\.m\b", r"\1m"),
        (r"(?<=\w)-(?=[^\W\d])|(?<=[^\W\d])-(?=\d)", " "),
    ]
]
_DIGITS = r"(?<![0-9])[0-9]{1,15}(?:\.[0-9]{1,9})?"
_GROUPED = re.compile(r"(?<![0-9,])[0-9]{1,3}(?:(?:,[0-9]{3}){1,4}|(?: 000){1,4})(?![0-9])")
_SCALED = re.compile(rf"({_DIGITS})(?: ?(k|grand|thousand|million|mil)\b)|(?<=[$€£])({_DIGITS})(m)\b")
_HALF = re.compile(r"\b([0-9]{1,15}|one) and a half\b")
_PLAIN_WORDS = re.compile(r"[a-z]+(?: [a-z]+)*")
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese: a token a character
_TOKEN = re.compile(
    rf"[0-9]+:[0-9]{{2}}|[0-9]+(?:st|nd|rd|th)\b|[0-9]+(?:\.[0-9]+)?|[^\W\d_{_UNSPACED}]+|\n|[^\s'\"*]"
)
_NUMBER = re.compile(_DIGITS)


def tokenize(text: str) -> list[str]:
    """Contractions are spelt out, accents dropped, and "60,000", "60k" and "sixty thousand" made alike."""
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    text = "".join(character for character in decomposed if not unicodedata.combining(character))
    for pattern, replacement in _CONTRACTIONS:
        text = pattern.sub(replacement, text)
    text = _GROUPED.sub(lambda match: re.sub("[, ]", "", match[0]), text)
    text = _SCALED.sub(_multiply, text)
    text = re.sub(r"\ba (?=(?:hundred|thousand|million|grand)\b)", "1 ", text)
    text = re.sub(r"\b1 hundred\b", "one hundred", text)
    # The threshold leaves a lone "one" as a word, since it is mostly a pronoun.
    text = _PLAIN_WORDS.sub(lambda match: alpha2digit(match[0], "en", threshold=2), text)
    text = _HALF.sub(lambda match: f"{match[1].replace('one', '1')}.5", text)
    return _TOKEN.findall(_SCALED.sub(_multiply, text))


def is_number(token: str) -> bool:
    return _NUMBER.fullmatch(token) is not None


def _multiply(match: re.Match[str]) -> str:
    digits, word = match[1] or match[3], match[2] or match[4]
    return f"{(Decimal(digits) * (10**6 if word.startswith('m') else 10**3)).normalize():f}"
