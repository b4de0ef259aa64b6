"""Cuts a message into sentences and clauses, with its mentions masked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tracking.agreement.rules import cues
from tracking.mentions.english import words
from tracking.mentions.mention import Mention
from tracking.mentions.tokens import SENTENCE_ENDS

_CONTRASTS = words("but however though although because unless")
_SUBJECTS = words("i we you it that lets how what can could would no not")
_VERBS = words("is are works would sounds will does")
_LEAD_INS = words("if that think guess what as when and so but then can could would do since said why")
_LONGEST = 60
"""A longer clause is cut, which bounds the work that the patterns do on it."""


@dataclass
class Clause:
    words: list[str] = field(default_factory=list)
    mentions: list[tuple[int, Mention]] = field(default_factory=list)
    """Each with its position among the words."""

    @cached_property
    def text(self) -> str:
        """The words, less the negations that refuse nothing."""
        text = cues.NO_OBJECTION.sub("sure", " ".join(self.words))
        return cues.LIMIT.sub("LIMIT", cues.NOT_A_REFUSAL.sub("_", text))

    @cached_property
    def is_negative(self) -> bool:
        return any(cue.search(self.text) for cue in (cues.NEGATION, cues.OBJECTION, cues.WITHDRAWAL))

    @cached_property
    def is_condition(self) -> bool:
        polite = not self.mentions and cues.POLITE_CONDITION.search(self.text)
        return bool(cues.CONDITION.search(self.text)) and not polite

    def before(self, position: int) -> str:
        return "".join(f"{word} " for word in self.words[:position])

    def remarks_on(self, position: int) -> bool:
        commented = cues.COMMENT.match(" ".join(self.words[position + 1 :])) or cues.ASIDE.search(self.text)
        return bool(commented) and not cues.ASSENT.search(self.text) and not cues.FAVOUR.search(self.text)

    def excepts(self, position: int) -> bool:
        return "except" in self.words[:position] or bool(cues.EXCEPTION.search(self.before(position)))


@dataclass
class Sentence:
    clauses: list[Clause]
    is_question: bool

    @cached_property
    def is_conditional(self) -> bool:
        return any(clause.is_condition or cues.CLINCHER.search(clause.text) for clause in self.clauses)

    @cached_property
    def changes_course(self) -> bool:
        """Whether the last value named replaces the earlier ones, rather than ends a list."""
        last = [clause for clause in self.clauses if clause.mentions][-1]
        turns = last is not self.clauses[0] and cues.CHANGE_OF_COURSE.search(last.text)
        return bool(turns) and not {"or", "too", "also"}.intersection(last.words)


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
        if _starts_clause(word, clauses[-1].words, plain[at + 1 : at + 3]):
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
        excepts = word == "but" and previous in ("all", "everything")
        return not excepts and not {"anything", "anywhere", "any"}.intersection(so_far[-2:])
    if word in ("and", "so"):
        own_verb = following in ("VALUE", "THING") and not _VERBS.isdisjoint(ahead[1:])
        return following in _SUBJECTS or (own_verb and not _VERBS.isdisjoint(so_far))
    if word in ("how", "what"):
        return following == "about"
    if word == "not":
        return previous == following == "VALUE"
    if word == "if":
        return previous not in ("what", "about", "even", "wondering", "wonder", "only")
    # Chat often leaves the comma out: "no i want Seoul", "Tokyo is too far lets do Seoul".
    if so_far in (["no"], ["nope"], ["nah"]):
        return word in _SUBJECTS or word in ("he", "she", "they", "the")
    finished = ("VALUE" in so_far or "too" in so_far) and previous not in _LEAD_INS
    return finished and so_far != ["for", "VALUE"] and word in ("i", "we", "lets")
