"""Finds issues and options by their names."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tracking.mentions.english import stem, words
from tracking.mentions.mention import Kind, Mention
from tracking.mentions.tokens import SENTENCE_ENDS
from tracking.mentions.vocabulary import Sense, Vocabulary

_REACH = 6
_BEFORE_A_NOUN = words(
    "about do with take accept prefer want like for on to say need choose pick is be offer it : ="
)
_AFTER_A_NOUN = SENTENCE_ENDS | words(", is works would sounds please then for instead if but and or it")
_OPENERS = SENTENCE_ENDS | words(", the ok and or")
_SUBJECT_OF = words("is works would sounds suits")


class _Match(NamedTuple):
    start: int
    end: int
    senses: list[Sense]


def find_names(vocabulary: Vocabulary, tokens: Sequence[str], topic: Collection[int]) -> list[Mention]:
    matches = list(_longest_matches(vocabulary, tokens))
    mentions: list[Mention] = []
    topic = set(topic)
    for index, match in enumerate(matches):
        neighbours = matches[max(0, index - 3) : index + 4]
        gaps = _gaps_to_issues(match, neighbours, tokens)
        senses = [
            sense
            for sense in match.senses
            if not sense.weak
            or _supported(sense, match, gaps, tokens, topic)
            or _seconded(sense, match, neighbours)
        ]
        if (sense := _choose(senses, gaps, topic)) is not None:
            kind: Kind = "issue" if sense.place is None else "value"
            mentions.append(Mention(match.start, match.end, sense.issue, kind, sense.place))
            if kind == "issue":
                topic.add(sense.issue)
    return mentions


def _longest_matches(vocabulary: Vocabulary, tokens: Sequence[str]) -> Iterator[_Match]:
    known = {token: vocabulary.key(token) for token in set(tokens)}
    keys = [known[token] for token in tokens]
    start = 0
    while start < len(keys):
        for end in range(min(len(keys), start + max(2, vocabulary.longest)), start, -1):
            senses = vocabulary.phrases.get(tuple(keys[start:end]))
            if not senses and end - start == 2 and min(map(len, tokens[start:end])) > 1:
                senses = vocabulary.phrases.get((stem("".join(tokens[start:end])),))  # "up front"
            if senses:
                yield _Match(start, end, senses)
                start = end
                break
        else:
            start += 1


def _gaps_to_issues(match: _Match, neighbours: Sequence[_Match], tokens: Sequence[str]) -> dict[int, int]:
    """How many tokens lie between the match and the nearest name of each issue, within its clause."""
    gaps: dict[int, int] = {}
    for other in neighbours:
        first, last = min(match.end, other.end), max(match.start, other.start)
        if (
            other is match
            or last - first > _REACH
            or any(t in SENTENCE_ENDS or t == "," for t in tokens[first:last])
        ):
            continue
        for sense in other.senses:
            if sense.place is None:
                gaps[sense.issue] = min(last - first, gaps.get(sense.issue, _REACH))
    return gaps


def _supported(
    sense: Sense, match: _Match, gaps: dict[int, int], tokens: Sequence[str], topic: Collection[int]
) -> bool:
    """Whether an everyday word ("any", "basic", "yes") is used here as the option's name."""
    word, gap = tokens[match.start], gaps.get(sense.issue)
    before = tokens[match.start - 1] if match.start else "."
    after = tokens[match.end] if match.end < len(tokens) else "."
    as_a_noun = after in _AFTER_A_NOUN
    if word in ("yes", "no", "a", "i"):
        offered = after in _SUBJECT_OF or (as_a_noun and before in _BEFORE_A_NOUN)
        return (offered and (gap is not None or sense.issue in topic)) or (gap == 0 and as_a_noun)
    if gap is not None:
        return (as_a_noun or gap == 0 or (gap == 1 and before == "is")) and not (
            word == "any" and gap == 0 and after != "for"
        )
    if sense.issue in topic:
        return as_a_noun and (before in _BEFORE_A_NOUN or before in _OPENERS)
    return not sense.partial and (after == "works" or (as_a_noun and before in ("about", "in", "prefer")))


def _seconded(sense: Sense, match: _Match, neighbours: Sequence[_Match]) -> bool:
    """Whether another word of the same option's name stands close by, as in "working at home"."""
    return any(
        other.senses is not match.senses
        and abs(other.start - match.start) <= 3
        and any(s.partial and s[:2] == sense[:2] for s in other.senses)
        for other in neighbours
    )


def _choose(senses: list[Sense], gaps: dict[int, int], topic: Collection[int]) -> Sense | None:
    """Settles a phrase that several issues share by the issue named nearest, then by the topic."""
    issues = {sense.issue for sense in senses}
    if len(issues) > 1:
        named = sorted(issues & gaps.keys(), key=gaps.__getitem__)
        issues = set(named[:1]) or issues.intersection(topic)
    if len(issues) != 1:
        return None
    senses = [sense for sense in senses if sense.issue in issues]
    values = [sense for sense in senses if sense.place is not None]
    return values[0] if len({sense.place for sense in values}) == 1 else Sense(senses[0].issue, None)
