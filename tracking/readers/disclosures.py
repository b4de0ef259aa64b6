"""What a message can say of one candidate, and how that maps to disclosures and back."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, get_args

from tracking.dialogue import Issue, Scenario
from tracking.text.amounts import amounts_at
from tracking.text.links import BLANK, Link
from tracking.values import count_values, place_of, value_at

Stance = Literal[
    "nothing", "wants", "refuses", "at least", "above", "at most", "below", "high", "low", "has", "lacks"
]
STANCES: tuple[Stance, ...] = get_args(Stance)
Disclosure = dict[str, Any]

_BOUNDS: dict[Stance, tuple[str, int]] = {
    "at least": ("low", 0),
    "above": ("low", 1),
    "at most": ("high", 0),
    "below": ("high", -1),
}
"""The end of a range that each sets, and how many steps from the candidate it lies."""


def possible_stances(scenario: Scenario, row: int, place: int) -> Sequence[Stance]:
    if row >= len(scenario.issues):
        return ("has", "lacks") if row < len(scenario.issues) + len(scenario.resources) else ()
    if place == BLANK:
        return ("high", "low")
    issue = scenario.issues[row]
    return () if issue.split else ("wants", "refuses") if issue.options else ("wants", "refuses", *_BOUNDS)


def preferences(issue: Issue, stances: Mapping[int, Stance]) -> Iterator[Disclosure]:
    """`stances` goes by place, surest first. Bounds that would leave no value give way to surer ones."""
    ends: dict[str, int] = {}
    for place, stance in stances.items():
        if stance in _BOUNDS:
            end, steps = _BOUNDS[stance]
            tried = {end: place + steps} | ends
            if (len(tried) == 1 or tried["low"] <= tried["high"]) and 0 <= place + steps < count_values(
                issue
            ):
                ends = tried
    for place, stance in sorted(stances.items()):
        if stance in ("wants", "refuses"):
            yield {"issue": issue.name, "kind": stance, "value": value_at(issue, place)}
        elif stance in ("high", "low"):
            yield {"issue": issue.name, "kind": "priority", "level": stance}
    if ends:
        values = {end: value_at(issue, ends[end]) if end in ends else None for end in ("low", "high")}
        yield {"issue": issue.name, "kind": "range", **values}


def holding(name: str, row: int, stance: Stance, words: Sequence[tuple[str, set[Link]]]) -> Disclosure:
    """As in Perret et al.'s labels, "I have 2" is 2 or more, and "I only have 2" is exactly 2."""
    low, high = (0, 0) if stance == "lacks" else (1, None)
    text = [word for word, _ in words]
    named = [at for at, (_, links) in enumerate(words) if any(link.issue == row for link in links)]
    spots = [
        at - back for at in named for back in (1, 2) if at >= back and not (back > 1 and words[at - 1][1])
    ]
    for at in spots if any(links for _, links in words) else range(len(text)):
        lead = set(text[max(0, at - 3) : at + 1])
        counts = [int(a.number) for a in amounts_at(text, at) if a.is_likely and 0 < a.number < 10**6]
        if stance == "has" and counts and text[at + 1 : at + 2] not in (["for"], [":"]):
            is_exact = bool(lead & {"only", "just", "single"}) and not lead & {"for", ":"}
            low, high = counts[0], counts[0] if is_exact else None
            break
    return {"issue": name, "kind": "holds", "low": low, "high": high}


def ways_to_say(scenario: Scenario, disclosure: Disclosure) -> Iterator[list[tuple[int, int, Stance]]]:
    """For each of its parts, as (row, place, stance). A bound of 31 is "at least 31" or "above 30"."""
    if disclosure["kind"] == "holds":
        row = len(scenario.issues) + scenario.resources.index(disclosure["issue"])
        yield [(row, BLANK, "lacks" if disclosure["high"] == 0 else "has")]
        return
    row = [issue.name for issue in scenario.issues].index(disclosure["issue"])
    issue = scenario.issues[row]
    stance = disclosure["level"] if disclosure["kind"] == "priority" else disclosure["kind"]
    if stance not in ("wants", "refuses", "range", "high", "low"):
        raise ValueError(f"{stance!r} is not a kind of disclosure, or a level")
    if stance in ("high", "low"):
        yield [(row, BLANK, stance)]
    elif stance != "range":
        if (place := place_of(issue, disclosure["value"])) is not None:
            yield [(row, place, stance)]
    elif not issue.options:
        for end in ("low", "high"):
            if (place := place_of(issue, disclosure[end])) is not None:
                yield [
                    (row, place - steps, s)
                    for s, (own, steps) in _BOUNDS.items()
                    if own == end and place >= steps
                ]
