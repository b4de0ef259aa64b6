"""Tells whether a chat is in English, from the messages so far."""

import re
from collections.abc import Collection, Iterable
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier
from pydantic import BaseModel

from tracking.text.english import COMMON, words

_LANGUAGES = words(
    "en ar bn cs da de el es fa fi fr he hi hu id it ja ko nl pl pt ro ru sv sw ta th tl tr uk vi zh"
)
"""Any other language is taken for the nearest of these."""
_FOREIGN = 24
"""The evidence, as a log-likelihood ratio, from which a chat counts as not English."""
_ENGLISH_WORD = 5
"""What a common English word takes off. The identifier alone mistakes some short, misspelt messages."""
_ANY_LANGUAGE = re.compile(r"ok+(ay)?|lo+l|[ab]?(h+[ae]+)+h*|hm+|nope|nah|y[eua]+[ph]?")


class Language(BaseModel):
    evidence: dict[str, float] = {}
    """For each language. It is kept within bounds, so that a few messages can turn it round."""

    def hear(self, words: Iterable[tuple[str, Collection[object]]]) -> bool:
        """Whether the chat is English after this message. Words with links, such as names, don't count."""
        plain = [
            word
            for word, links in words
            if word.isalpha() and not links and not _ANY_LANGUAGE.fullmatch(word)
        ]
        if plain:
            scores = dict(_identifier().rank(f" {' '.join(plain)} "))
            english = scores.pop("en") + _ENGLISH_WORD * sum(
                word in COMMON and len(word) > 2 for word in plain
            )
            evidence = {name: self.evidence.get(name, 0) + score - english for name, score in scores.items()}
            self.evidence = {name: min(own, 2 * _FOREIGN) for name, own in evidence.items() if own > 0}
        return max(self.evidence.values(), default=0) < _FOREIGN


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(sorted(_LANGUAGES))
    return identifier
