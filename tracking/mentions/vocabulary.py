"""Every way of naming a scenario's issues and options, built once a scenario."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from tracking.dialogue import Issue, Scenario
from tracking.mentions.dates import date_forms, days_of
from tracking.mentions.english import COMMON, FUNCTION_WORDS, NEGATIVES, POLAR, stem
from tracking.mentions.parties import parties_of
from tracking.mentions.scales import scale_of
from tracking.mentions.tokens import is_number, tokenize
from tracking.mentions.units import RATES, UNITS
from tracking.values import place_of


class Sense(NamedTuple):
    issue: int
    place: int | None
    """None when the phrase names the issue itself."""
    weak: bool = False
    """An everyday word, which names this option only where the issue is being discussed."""
    partial: bool = False
    """One word of a longer name."""


class Vocabulary:
    def __init__(self, scenario: Scenario) -> None:
        self.phrases: dict[tuple[str, ...], list[Sense]] = {}
        self.scales = {n: scale for n, issue in enumerate(scenario.issues) if (scale := scale_of(issue))}
        self.nones = {
            n: none for n, issue in enumerate(scenario.issues) if (none := _none(issue)) is not None
        }
        """For each issue that has one, the place of its "none": zero, or an option such as "No car"."""
        self.yeses = {n: 1 - none for n, none in self.nones.items() if len(scenario.issues[n].options) == 2}
        self.units = UNITS.union(*({s.unit or "day", *s.counts} for s in self.scales.values()))
        self.parties = {
            n: parties
            for n, issue in enumerate(scenario.issues)
            if (parties := parties_of(issue, scenario.roles))
        }
        self.days = days_of(scenario)
        self._roles = {stem(word) for role in scenario.roles for word in _content(role)}
        self._unlike_roles = {
            word
            for issue in scenario.issues
            for word in _content(issue.name)
            if any(f"{word}er" in _content(role) for role in scenario.roles)
        }
        """Words that keep their own key: "clean" is not the "cleaner"."""
        self._spellings: set[str] = set()

        for number, issue in enumerate(scenario.issues):
            self._add_whole_names(number, issue)
        whole_names = set(self.phrases)
        for number, issue in enumerate(scenario.issues):
            for word, sense in self._parts(number, issue):
                if word in self._unlike_roles:
                    self.phrases[(f"={word}",)] = [Sense(number, None)]
                elif (stem(word),) not in whole_names:
                    self._add([word], sense)
        self.longest = max(map(len, self.phrases), default=0)
        self._known = {key for phrase in self.phrases for key in phrase}
        self._spelt = sorted(self._spellings)

    def key(self, token: str) -> str:
        """The token's stem, or that of the scenario's word of which it is a typo."""
        key = f"={token}" if token in self._unlike_roles else stem(token)
        if key in self._known or token in COMMON or key in COMMON or not 4 <= len(token) <= 30:
            return key
        near = process.extract(token, self._spelt, scorer=OSA.distance, score_cutoff=2)
        return next((stem(word) for word, edits, _ in near if _is_typo(token, word, edits)), key)

    def _add_whole_names(self, number: int, issue: Issue) -> None:
        for tokens in _forms(issue.name, issue.aliases):
            self._add(tokens, Sense(number, None))
        for place, option in enumerate(issue.options):
            for tokens in _forms(option.name, option.aliases):
                if number in self.scales and _is_amount(tokens):
                    continue  # read as a number, which may equally be another issue's
                weak = _is_everyday(tokens[0]) if len(tokens) == 1 else POLAR.issuperset(tokens)
                self._add(tokens, Sense(number, place, weak))
            for tokens in date_forms(option.name):
                self._add(tokens, Sense(number, place, weak=tokens == ["may"]))

    def _parts(self, number: int, issue: Issue) -> Iterator[tuple[str, Sense]]:
        """Single words of longer names: "holiday" for "Weekly holiday", "fast" for "Fast track"."""
        name = _content(issue.name)
        for word in name:
            if word in RATES or (number in self.scales and stem(word) == self.scales[number].per):
                continue  # it says "per what"
            if (word not in COMMON and stem(word) not in UNITS) or (
                word == name[-1] and number not in self.yeses
            ):
                yield word, Sense(number, None)
        for alias in issue.aliases:
            rare = [word for word in _content(alias) if word not in COMMON and stem(word) not in UNITS]
            if _content(alias)[-1:] == name[-1:]:  # the word that tells it from the name
                yield from ((word, Sense(number, None)) for word in rare)
        places: dict[str, set[int]] = defaultdict(set)
        for place, option in enumerate(issue.options):
            for word in _content(option.name):
                places[stem(word)].add(place)
        own_name = {stem(word) for word in name}
        for place, option in enumerate(issue.options):
            for word in _content(option.name):
                if stem(word) in UNITS or stem(word) in own_name:
                    continue
                if len(places[stem(word)]) == 1 and not (
                    place == self.nones.get(number) and _denies(option.name)
                ):
                    weak = _is_everyday(word) or stem(word) in self._roles
                    yield word, Sense(number, place, weak, partial=True)
                elif word not in COMMON:
                    yield word, Sense(number, None)

    def _add(self, tokens: list[str], sense: Sense) -> None:
        senses = self.phrases.setdefault(tuple(map(stem, tokens)), [])
        if sense not in senses:
            senses.append(sense)
        self._spellings.update(t for t in tokens if t.isalpha() and len(t) >= 5 and t not in COMMON)


@lru_cache(maxsize=256)
def vocabulary_of(scenario: Scenario) -> Vocabulary:
    return Vocabulary(scenario)


def _forms(name: str, aliases: Iterable[str]) -> Iterator[list[str]]:
    """Each name as written, without a remark in brackets or an article, run together or turned round."""
    for text in (name, re.sub(r"\([^()]*\)", "", name), *aliases):
        tokens = tokenize(text)
        if tokens:
            yield tokens
        if len(tokens) > 1 and tokens[0] in ("the", "a", "an") and stem(tokens[1]) not in UNITS:
            yield tokens[1:]
        if len(tokens) == 2 and all(map(str.isalpha, tokens)):
            yield ["".join(tokens)]
        elif len(tokens) == 2 and not _is_amount(tokens):  # "15 March", "March 15th", "the 15th of March"
            yield from (tokens[::-1], [tokens[0], "of", tokens[1]], [tokens[1], "of", tokens[0]])


def _content(name: str) -> list[str]:
    return [
        token
        for token in tokenize(name)
        if token.isalnum() and token[0].isalpha() and len(token) > 2 and token not in FUNCTION_WORDS
    ]


def _is_everyday(word: str) -> bool:
    return word in COMMON or is_number(word) or (word.isascii() and len(word) == 1)


def _is_amount(tokens: list[str]) -> bool:
    return any(is_number(t) or t == "one" for t in tokens) and all(
        is_number(stem(t)) or stem(t) in UNITS for t in tokens
    )


def _denies(name: str) -> bool:
    return not NEGATIVES.isdisjoint(tokenize(name))


def _none(issue: Issue) -> int | None:
    if not issue.options:
        return place_of(issue, 0)
    names = [option.name.casefold() for option in issue.options]
    undone = {f"un{name}" for name in names}
    own = {stem(word) for word in _content(issue.name)}
    nones = [
        place
        for place, name in enumerate(names)
        if _denies(name) or name in undone or (name[:2] == "un" and stem(name[2:]) in own)
    ]
    return nones[0] if len(nones) == 1 else None


def _is_typo(token: str, word: str, edits: float) -> bool:
    """One slip, or two in a long word. A short word must keep its consonants: "saves" is not "sales"."""
    if token[0] != word[0] or edits > (2 if len(word) >= 9 else 1):
        return False
    return len(word) > 6 or set(token) - set("aeiouy") == set(word) - set("aeiouy")
