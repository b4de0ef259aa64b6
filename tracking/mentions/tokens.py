"""Splits text into lower-case words, plain numbers and signs."""

import re
import unicodedata

from tracking.mentions.spoken import DIGITS, to_digits

SENTENCE_ENDS = frozenset(".!?;\n")

_CONTRACTIONS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"[\u2018\u2019`]", "'"),
        (r"[\u2013\u2014]", " - "),
        # The encoder has one unknown piece for every emoji, so those that answer become words.
        (r"[\U0001f3fb-\U0001f3ff\ufe0f]", ""),  # skin tones, and the sign that asks for colour
        (r"[👍👌🤝🆗✅✔✓☑]+", " ok "),
        (r"[👎🙅🚫⛔❌✖✗]+", " no "),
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
        (r"\bur(?=self\b|\b)", "your"),
        (r"\bgr8\b", "great"),
        (r"\b(?:np|no probs?)\b", "no problem"),
        (r"\btho\b", "though"),
        (r"(?:^|(?<=[^0-9][ (]))[-\u2212](?=[0-9])", "minus "),
        (r"\bper cent\b", "percent"),
        (r"\b([ap])\.m\b", r"\1m"),
        (r"(?<=\w)-(?=[^\W\d])|(?<=[^\W\d])-(?=\d)", " "),
    ]
]
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese: a token a character
_TOKEN = re.compile(
    r"[0-9]+:[0-9]{2}|[0-9]+(?:st|nd|rd|th)\b|[0-9]+(?:\.[0-9]+)?"
    r"|\b(?!x|rs)[a-z]{1,2}[0-9]{1,3}\b"  # a model's name, or "m2", is no amount
    rf"|[^\W\d_{_UNSPACED}]+|\n|[^\s'\"*]"
)
_NUMBER = re.compile(DIGITS)
_ORDINAL = re.compile("[0-9]{1,3}(?:st|nd|rd|th)")


def tokenize(text: str) -> list[str]:
    """Contractions are spelt out, accents dropped, and "60,000", "60k" and "sixty thousand" made alike."""
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    text = "".join(character for character in decomposed if not unicodedata.combining(character))
    for pattern, replacement in _CONTRACTIONS:
        text = pattern.sub(replacement, text)
    return _TOKEN.findall(to_digits(text))


def is_number(token: str) -> bool:
    return _NUMBER.fullmatch(token) is not None


def ordinal(token: str) -> int | None:
    """15 for "15th"."""
    return int(token[:-2]) if _ORDINAL.fullmatch(token) else None
