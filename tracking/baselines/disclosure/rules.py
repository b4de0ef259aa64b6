"""The paper's markers (Table 7), and its rules for which resource a turn reveals, and in what interval."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from tracking.corpora.stac import RESOURCES, Holds

Side = Literal["speaker", "listener"]

_FORMS = {
    "negation": "no none nope not don't dont",
    "second person": "you u someone somebody anyone anybody",
    "possession": "got have has i've give gives giving spare offer offers offering",
    "query": "want wants need needs get",
    "for": "for",
}
"""Each of the table's keywords is followed by its other forms."""
MARKERS = {form: marker for marker, forms in _FORMS.items() for form in forms.split()}
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?|\d+")


class Mention(NamedTuple):
    resource: str
    holder: Side | None
    """Who would have it, going by the markers. None where there is no marker."""
    amount: int | None
    """0 after a negation."""


def split(text: str) -> list[str]:
    """Lower-cased, without punctuation, and with resources in the singular."""
    words = _WORD.findall(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    return [word.removesuffix("s") if word.removesuffix("s") in RESOURCES else word for word in words]


def revealed(text: str, question: str | None = None) -> list[Holds]:
    """What the turn gives as the speaker's or, failing that, what its question asks for."""
    words = split(text)
    counts = {found.resource: found.amount for found in mentions(words) if found.holder != "listener"}
    if not counts and question is not None:
        asked = [found.resource for found in mentions(split(question)) if found.holder != "speaker"]
        counts = dict.fromkeys(asked, _answered_count(words))
    return [
        Holds(issue=name, kind="holds", low=1 if count is None else count, high=0 if count == 0 else None)
        for name, count in sorted(counts.items())
    ]


def mentions(words: Sequence[str]) -> list[Mention]:
    """Reads left to right. A marker holds for every resource after it, until another replaces it."""
    found: list[Mention] = []
    holder: Side | None = None
    second_person = negated = False
    for at, word in enumerate(words):
        match MARKERS.get(word):
            case "negation":
                negated = True
            case "second person":
                second_person = True
                if at and words[at - 1] in ("has", "have"):  # a question, with its verb first
                    holder = "listener"
            case "possession":
                holder = "listener" if second_person else "speaker"
            case "query":
                holder = "speaker" if second_person else "listener"
            case "for":
                # What follows is the other side's. With no marker to go by, that is the speaker.
                found = [mention._replace(holder=mention.holder or "listener") for mention in found]
                holder = "listener" if found and found[-1].holder == "speaker" else "speaker"
                negated = False
            case None if word == "i":
                second_person = False
            case None if word in RESOURCES:
                count = 0 if negated else _number(words[at - 1]) if at else None
                found.append(Mention(word, holder, count))
    if second_person:
        return [mention._replace(holder=mention.holder or "listener") for mention in found]
    return found


def _answered_count(words: Sequence[str]) -> int | None:
    if any(MARKERS.get(word) == "negation" for word in words):
        return 0
    if "for" in words or any(word in RESOURCES for word in words):
        return None  # a number here counts what the speaker wants in return
    return next((count for count in map(_number, words) if count is not None), None)


def _number(word: str) -> int | None:
    if word.isdecimal() and len(word) <= 2:
        return int(word)
    return _NUMBERS.index(word) if word in _NUMBERS else None
