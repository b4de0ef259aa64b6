"""Finds who is to do, pay or have a thing: "I'll cover it", "shipping is on you", "we split it"."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from tracking.mentions.english import stem, words
from tracking.mentions.mention import Context, Mention
from tracking.mentions.parties import CARRYING, PAYING, SHARING, Parties
from tracking.mentions.tokens import SENTENCE_ENDS, is_number

_BREAKS = SENTENCE_ENDS | words(", and but if so provided because")
_MINE = words("i we me us my our mine ours myself ourselves")
_YOURS = words("you your yours yourself yourselves")
_HELPERS = words(
    "will would can could shall should must to just also then still guys people like love want am are"
)
_DOING = (
    PAYING | CARRYING | frozenset(map(stem, words("handle provide supply buy run arrange sort organise")))
)
_HAVING = words("do get take have keep meet eat absorb")
"""Verbs too common to say who does a thing, unless it is their object."""
_LONGEST = 20


class _Agent(NamedTuple):
    at: int
    who: Literal["me", "you", "both"]
    is_clear: bool
    """Whether it says who does a thing even when the thing is not named."""


def read_agents(
    parties: Mapping[int, Parties], mentions: list[Mention], tokens: Sequence[str], context: Context
) -> list[Mention]:
    """The issue's name becomes the value, or where it is left unsaid, the word that says who."""
    if not parties:
        return mentions
    owner = {at: mention for mention in mentions for at in range(mention.start, mention.end)}
    found = {mention.start: mention for mention in mentions}
    discussed = [issue for issue in context.topic if issue in parties]
    for clause in _clauses(tokens):
        inside = list(dict.fromkeys(owner[at] for at in clause if at in owner))
        named = [mention for mention in inside if mention.issue in parties]
        discussed = [named[-1].issue] if named else discussed
        if any(mention.kind == "value" for mention in named):
            continue
        for agent in _agents(tokens, clause, {mention.start for mention in named}):
            start, end = agent.at, agent.at + 1
            if named:
                name = min(named, key=lambda mention: abs(mention.start - agent.at))
                issues, start, end = [name.issue], name.start, name.end
            elif inside or not agent.is_clear or any(is_number(tokens[at]) for at in clause):
                continue
            else:
                has_object = tokens[agent.at + 1 : agent.at + 2] in (["the"], ["off"], ["a"])
                verb = stem(tokens[agent.at])
                implied = _implied(parties, verb, has_object)
                issues = implied if has_object or len(implied) == 1 else discussed
            if len(issues) == 1 and (place := _place(parties[issues[0]], agent, context.speaker)) is not None:
                found[start] = Mention(start, end, issues[0], "value", place)
                break
    return sorted(found.values(), key=lambda mention: mention.start)


def _clauses(tokens: Sequence[str]) -> Iterator[range]:
    start = 0
    for at, token in enumerate([*tokens, "."]):
        if token in _BREAKS or at - start >= _LONGEST:
            yield range(start, at)
            start = at + 1


def _agents(tokens: Sequence[str], clause: range, names: set[int]) -> Iterator[_Agent]:
    yield from (_Agent(at, "both", True) for at in clause if stem(tokens[at]) in SHARING)
    for at in clause:
        token, before = tokens[at], tokens[at - 1] if at > clause.start else ""
        if token not in _MINE and token not in _YOURS:
            continue
        who: Literal["me", "you"] = "me" if token in _MINE else "you"
        verb = next((n for n in range(at + 1, clause.stop) if tokens[n] not in _HELPERS), None)
        if token in ("i", "we", "you", "your") and verb is not None and (token != "your" or verb > at + 1):
            is_object = not names.isdisjoint(range(verb + 1, verb + 4))
            if stem(tokens[verb]) in _DOING or verb in names:
                yield _Agent(verb, who, True)
            elif tokens[verb] in _HAVING and (is_object or tokens[verb] == "keep"):
                yield _Agent(verb, who, tokens[verb + 1 : verb + 2] in (["it"], ["them"]))
        if token in ("me", "us", "you") and before in ("on", "with", "to", "w") and verb is None:
            moves = not {"stay", "stays", "remain", "come", "comes", "go", "goes"}.isdisjoint(
                tokens[max(clause.start, at - 3) : at]
            )
            if before == "on" or moves:
                yield _Agent(at, who, before == "on")
        elif token in ("my", "our", "your") and verb is not None:
            if tokens[verb] in ("expense", "cost", "account") and before in ("at", "on", "for"):
                yield _Agent(verb, who, True)
        elif token.endswith(("self", "selves")) or token in ("mine", "ours", "yours"):
            yield _Agent(at, who, False)


def _implied(parties: Mapping[int, Parties], verb: str, has_object: bool) -> list[int]:
    """The issues that a verb speaks of by itself, as "fetch" does of transport."""
    if verb in SHARING:
        return [issue for issue, sides in parties.items() if sides.shared is not None]
    kin = CARRYING if verb in CARRYING else PAYING if verb in PAYING and has_object else {verb} - PAYING
    return [issue for issue, sides in parties.items() if sides.words & kin]


def _place(parties: Parties, agent: _Agent, speaker: int | None) -> int | None:
    if agent.who == "both":
        return parties.shared
    return None if speaker is None else parties.places.get(speaker if agent.who == "me" else 1 - speaker)
