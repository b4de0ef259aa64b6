"""Works out which options of an issue stand for a side, as "Seller pays" does, or for sharing."""

from collections.abc import Sequence
from dataclasses import dataclass

from tracking.dialogue import Issue
from tracking.mentions.english import FUNCTION_WORDS, stem, words
from tracking.mentions.tokens import tokenize


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, words(text)))


SHARING = _stems("split splitting share sharing halves joint jointly evenly equally alternate turns")
PAYING = _stems("pay paying paid cover covering fund expense")
CARRYING = _stems("collect collection fetch deliver bring haul haulage transport pick pickup")
_BUYERS = _stems("buyer customer client purchaser tenant")
_SELLERS = _stems("seller vendor supplier provider dealer shop firm owner contractor landlord")


@dataclass(frozen=True)
class Parties:
    places: dict[int, int]
    """For each role's position, the place of its option."""
    shared: int | None
    words: frozenset[str]
    """The stems in the issue's and the options' names, less the roles'."""


def parties_of(issue: Issue, roles: Sequence[str]) -> Parties | None:
    options = [_keys(option.name) for option in issue.options]
    sharing = [place for place, keys in enumerate(options) if keys & SHARING]
    shared = sharing[0] if len(sharing) == 1 else None
    places = _places(options, [_keys(role) for role in roles], sharing) if len(roles) == 2 else {}
    if not places and shared is None:
        return None
    names = _keys(" ".join([issue.name, *issue.aliases])).union(
        *(options[place] for place in places.values())
    )
    return Parties(places, shared, frozenset(names - _keys(" ".join(roles))))


def _places(options: list[set[str]], roles: list[set[str]], sharing: list[int]) -> dict[int, int]:
    own = [roles[0] - roles[1], roles[1] - roles[0]]
    rest = [place for place in range(len(options)) if place not in sharing]
    places = {}
    for role, keys in enumerate(own):
        kind = next((kind for kind in (_BUYERS, _SELLERS) if keys & kind and not own[1 - role] & kind), None)
        named = [place for place in rest if options[place] & keys and not options[place] & own[1 - role]]
        if not named and kind:
            named = [place for place in rest if options[place] & kind and not options[place] & own[1 - role]]
        if len(named) == 1:
            places[role] = named[0]
    if len(places) == 1:
        [(role, place)] = places.items()
        others = [other for other in rest if other != place and options[other] & (_BUYERS | _SELLERS)]
        return places | {1 - role: others[0]} if len(others) == 1 else {}
    return places if len(set(places.values())) == 2 else {}


def _keys(name: str) -> set[str]:
    return {stem(token) for token in tokenize(name) if token.isalpha() and token not in FUNCTION_WORDS}
