"""Splits a message into lower-case words, numbers and signs."""

import re
import unicodedata

from text_to_num import alpha2digit

_REWRITES = [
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
        (r"\bu\b", "you"),
        (r"([^\W\d]|[.!?])\1{2,}", r"\1\1"),  # a key held down
        (r"(?:^|(?<=[^0-9][ (]))[-\u2212](?=[0-9])", "minus "),
        (r"\bper cent\b", "percent"),
        (r"(?<=\w)-(?=[^\W\d])|(?<=[^\W\d])-(?=\d)", " "),
        (r"\ba (?=(?:hundred|thousand|million)\b)", "one "),
        (r"\b(1[0-2]|[1-9]):00\b", r"\1"),
    ]
]
_PLAIN_WORDS = re.compile(r"[a-z]+(?: [a-z]+)*")
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese: a word a character
_DIGITS = (
    r"[0-9]{1,3}(?:[,.'][0-9]{3}){1,4}(?:[.,][0-9]{1,2})?(?![0-9])"
    r"|[0-9]+(?:\.[0-9]+|,[0-9]{1,2}\b(?!,[0-9]))?"
)
_WORD = re.compile(
    rf"[0-9]+:[0-9]{{2}}|[0-9]+(?:st|nd|rd|th)\b|{_DIGITS}"
    r"|\b(?!x|rs|(?:do|to|at|is|or|of|it|me|be|go|ok)[0-9])[a-z]{1,2}[0-9]{1,3}\b"  # "m2" is no amount
    rf"|[^\W\d_{_UNSPACED}]+|[^\s'\"*]"
)
_NUMBER = re.compile(_DIGITS)


def split_words(text: str) -> list[str]:
    """Contractions are spelt out, accents are dropped, and "sixty" becomes "60"."""
    decomposed = unicodedata.normalize("NFKD", text).casefold().replace("\n", " . ")
    text = "".join(character for character in decomposed if not unicodedata.combining(character))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    # The threshold leaves a lone "one" as a word, since it is often a pronoun.
    text = _PLAIN_WORDS.sub(lambda match: alpha2digit(match[0], "en", threshold=2), text)
    return [word for word in _WORD.findall(text) if word.isprintable()]


def is_number(word: str) -> bool:
    return _NUMBER.fullmatch(word) is not None
