"""The labelled games, with the features of the paper's Table 5.

A turn, or a pair of turns, is described by the names of the indicator features that are true of it.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from tracking.baselines.disclosure.rules import MARKERS, split
from tracking.corpora import stac
from tracking.corpora.stac import QUESTION_ANSWER, QUESTION_ELABORATION, RESOURCES, Chat, Link
from tracking.dialogue import Turn

REACH = 8
"""How many turns back a link is looked for."""

_WORD_LISTS = {
    "resource name": " ".join(RESOURCES),
    "possessive pronoun": "my mine your yours his her hers our ours their theirs",
    "modal": "can can't cant cannot could couldn't may might must shall should will won't would wouldn't "
    "i'll i'd maybe perhaps possibly probably",
    "question word": "what what's which who who's whose when where why how",
}
_STRUCTURES = {"possession structure": r"^[^S]*P.*R", "query structure": r"^[^S]*Q.*R", "X for Y": r"R.*F.*R"}
"""Patterns over one letter a word: R for a resource, and otherwise the initial of the word's marker."""
_EMOTICON = re.compile(r"(?<!\d)[:;=]['-]?[()\[\]/\\|DPpOoSs3*](?!\w)|\^_*\^|<3|\b[xX]D\b")
_LAST_POSITION = 10
"""Later turns share this position."""


class Example(NamedTuple):
    chat: Chat
    texts: list[str]
    surface: list[list[str]]
    """For each turn, its contextual and lexical features."""

    @property
    def id(self) -> str:
        return str(self.chat.dialogue.id)


def read_examples() -> list[Example]:
    chats = [chat for chat in stac.read() if chat.game in stac.LABELLED_GAMES]
    players = {chat.game: set[str]() for chat in chats}
    for chat in chats:
        players[chat.game].update(chat.dialogue.scenario.roles)
    examples = []
    for chat in chats:
        turns, texts = chat.dialogue.turns, [turn.text or "" for turn in chat.dialogue.turns]
        surface = [contextual(turns, at) + lexical(text, players[chat.game]) for at, text in enumerate(texts)]
        examples.append(Example(chat, texts, surface))
    return examples


def of_turns(example: Example, links: Sequence[Link]) -> list[list[str]]:
    """What the classifier of revealing turns sees."""
    texts = enumerate(example.texts)
    return [example.surface[at] + patterns(text) + relational(links, at) for at, text in texts]


def of_pair(example: Example, source: int, target: int) -> list[str]:
    """What the classifier of discourse links sees."""
    turns = example.chat.dialogue.turns
    return [
        f"distance={min(target - source, REACH)}",
        f"same speaker={turns[source].speaker == turns[target].speaker}",
        *(f"source: {feature}" for feature in example.surface[source]),
        *(f"target: {feature}" for feature in example.surface[target]),
    ]


def contextual(turns: Sequence[Turn], at: int) -> list[str]:
    speaker = turns[at].speaker
    tests = {
        "speaker began the dialogue": speaker == turns[0].speaker,
        "speaker's first turn": all(turn.speaker != speaker for turn in turns[:at]),
    }
    return [f"position={min(at, _LAST_POSITION)}", *_true(tests)]


def lexical(text: str, players: Iterable[str]) -> list[str]:
    """A player counts as named by the first word of their user name."""
    words, bare = split(text), _EMOTICON.sub("", text).rstrip()
    tests = {name: not set(words).isdisjoint(listed.split()) for name, listed in _WORD_LISTS.items()}
    tests |= {
        "ends with !": bare.endswith("!"),
        "ends with ?": bare.endswith("?"),
        "player's name": any(name in words for player in players for name in split(player)[:1]),
        "emoticon": bool(_EMOTICON.search(text)),
    }
    return [*_true(tests), *([f"first word={words[0]}", f"last word={words[-1]}"] if words else [])]


def patterns(text: str) -> list[str]:
    shape = "".join("R" if word in RESOURCES else MARKERS.get(word, "-")[0].upper() for word in split(text))
    return [name for name, structure in _STRUCTURES.items() if re.search(structure, shape)]


def relational(links: Collection[Link], at: int) -> list[str]:
    tests = {}
    for kind in (QUESTION_ANSWER, QUESTION_ELABORATION):
        tests[f"question in {kind}"] = any(link.kind == kind and link.source == at for link in links)
        tests[f"answer in {kind}"] = any(link.kind == kind and link.target == at for link in links)
    return _true(tests)


def _true(tests: dict[str, bool]) -> list[str]:
    return [name for name, holds in tests.items() if holds]
