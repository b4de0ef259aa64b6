"""Cuts a message into sentences and clauses, with its mentions masked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tracking.mentions.english import words
from tracking.mentions.mention import Mention
from tracking.mentions.tokens import SENTENCE_ENDS

_CONTRASTS = words("but however though although because unless")
_SUBJECTS = words("i we you it that lets how what can could would")
_VERBS = words("is are works would sounds will does")
_LONGEST = 60
"""A longer clause is cut, which bounds the work that the patterns do on it."""


@dataclass
class Clause:
    words: list[str] = field(default_factory=list)
    mentions: list[tuple[int, Mention]] = field(default_factory=list)
    """Each with its position among the words."""

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def before(self, position: int) -> str:
        return "".join(f"{word} " for word in self.words[:position])


@dataclass
class Sentence:
    clauses: list[Clause]
    is_question: bool


def split_sentences(tokens: Sequence[str], mentions: Sequence[Mention]) -> Iterator[Sentence]:
    masked = list(_mask(tokens, mentions))
    plain = [word for word, _ in masked]
    clauses = [Clause()]
    for at, (word, mention) in enumerate([*masked, (".", None)]):
        if word in SENTENCE_ENDS:
            if filled := [clause for clause in clauses if clause.words]:
                yield Sentence(filled, is_question=word == "?")
            clauses = [Clause()]
            continue
        if _starts_clause(word, clauses[-1].words, plain[at + 1 : at + 4]):
            clauses.append(Clause())
        if mention:
            clauses[-1].mentions.append((len(clauses[-1].words), mention))
        if word not in (",", "(", ")", ":") and (word != "-" or clauses[-1].words):
            clauses[-1].words.append(word)


def _mask(tokens: Sequence[str], mentions: Sequence[Mention]) -> Iterator[tuple[str, Mention | None]]:
    """Masking keeps an option called "No deposit" or "Fine art" from reading as a refusal or an assent."""
    at = 0
    for mention in mentions:
        yield from ((token, None) for token in tokens[at : mention.start])
        yield mention.kind.upper(), mention
        at = mention.end
    yield from ((token, None) for token in tokens[at:])


def _starts_clause(word: str, so_far: list[str], ahead: list[str]) -> bool:
    previous, following = so_far[-1] if so_far else "", ahead[0] if ahead else ""
    if word == "," or len(so_far) >= _LONGEST:
        return True
    if word == "-":
        return not previous == following == "VALUE"
    if word in _CONTRASTS:
        return not {"anything", "anywhere", "any"}.intersection(so_far[-2:])
    if word in ("and", "so"):
        own_verb = (
            following in ("VALUE", "THING")
            and not _VERBS.isdisjoint(ahead[1:2])
            and not _VERBS.isdisjoint(so_far)
        )
        return following in _SUBJECTS or own_verb
    if word in ("how", "what"):
        return following == "about"
    return word == "if" and previous not in ("what", "about", "even", "wondering", "wonder", "only")
