"""Reads whether a thing is had: "no parking", "waive the fee", "leave it out"."""

import re
from collections.abc import Collection, Iterator, Sequence

from tracking.mentions.mention import Mention
from tracking.mentions.tokens import SENTENCE_ENDS
from tracking.mentions.vocabulary import Vocabulary

_REACH = 6
_DENIAL = re.compile(
    r"(?<!\S)(?:no|0|without(?: an?| the| any)?|(?:do )?not (?:need|want) any"
    r"|(?<!not )(?:waive|skip|forgo|leave out)(?: the| any| your| my)?)$"
)
_DOING_WITHOUT = re.compile(r"(?<!\S)(?:(?:my|your|our|his|her|their) own|(?<!not )keep(?:ing)? the)$")
"""One who keeps the thing, or brings their own, leaves it out of the deal."""
_LEFT_OUT = re.compile(
    r"(?:(?:leave|take) (?:it|them) (?:out|off)|skip (?:it|them)|without(?= [.,!?]))(?!\S)"
)
_THROWN_IN = re.compile(r"(?:throw (?:it|them) in|include (?:it|them))(?!\S)")


def read_presence(
    vocabulary: Vocabulary, mentions: list[Mention], tokens: Sequence[str]
) -> Iterator[Mention]:
    """Reads "no parking" as that issue's none, and the bare subject of a yes-or-no issue as a thing."""
    previous_end = 0
    for index, mention in enumerate(mentions):
        issue, start = mention.issue, mention.start
        before = " ".join(tokens[max(previous_end, start - 4) : start])
        beside = mentions[max(0, index - 1) : index + 2]
        values = [
            m for m in beside if (m.issue, m.kind) == (issue, "value") and abs(m.start - start) <= _REACH
        ]
        is_yes = issue in vocabulary.yeses and mention.place == vocabulary.yeses[issue]
        is_subject = mention.kind == "issue" or (is_yes and tokens[start] != "yes")
        denial = _DENIAL.search(before) or (issue in vocabulary.yeses and _DOING_WITHOUT.search(before))
        if denial and issue in vocabulary.nones and is_subject:
            yield Mention(
                start - len(denial[0].split()), mention.end, issue, "value", vocabulary.nones[issue]
            )
        elif issue not in vocabulary.yeses or not is_subject:
            yield mention
        elif any(mention.place != other.place for other in values) and (
            not is_yes or tokens[start - 1] == "for"
        ):
            yield Mention(start, mention.end, issue, "issue")  # it only labels the value beside it
        else:
            yield Mention(start, mention.end, issue, "thing", vocabulary.yeses[issue])
        previous_end = mention.end


def read_pronouns(
    vocabulary: Vocabulary, mentions: list[Mention], tokens: Sequence[str], topic: Collection[int]
) -> list[Mention]:
    """Adds "leave it out" and "throw it in", of the yes-or-no issue last named or under discussion."""
    owner = {at: index for index, mention in enumerate(mentions) for at in range(mention.start, mention.end)}
    discussed = [issue for issue in topic if issue in vocabulary.yeses]
    issue = discussed[0] if len(discussed) == 1 else None
    found, antecedent = list(mentions), None
    for at, token in enumerate(tokens):
        if at in owner and mentions[owner[at]].issue in vocabulary.yeses:
            issue, antecedent = mentions[owner[at]].issue, owner[at]
        if issue is None or token in SENTENCE_ENDS or "not" in tokens[max(0, at - 2) : at]:
            continue
        ahead = " ".join([*tokens[at : at + 3], "."])
        for pattern, places in ((_LEFT_OUT, vocabulary.nones), (_THROWN_IN, vocabulary.yeses)):
            end = at + len(match[0].split()) if (match := pattern.match(ahead)) else at
            if end > at and owner.keys().isdisjoint(range(at, end)):
                found.append(Mention(at, end, issue, "value", places[issue]))
                if antecedent is not None and (thing := found[antecedent]).kind == "thing":
                    found[antecedent] = Mention(thing.start, thing.end, issue, "issue")
    return sorted(found, key=lambda mention: mention.start)
