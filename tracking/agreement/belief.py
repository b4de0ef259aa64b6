"""Adds the network's verdicts up, turn by turn, into a decision on each issue."""

from collections.abc import Iterable, Mapping

from pydantic import BaseModel

from tracking.agreement.candidates import BLANK, Term

_FAINT = 0.02
"""A change less likely than this is ignored, so that a long game's idle turns can't wear a belief down."""
_STICKINESS = 0.1
"""The lead that it takes to change the board, so that a doubtful row doesn't flicker."""


class Belief(BaseModel):
    chances: dict[int, dict[int, float]] = {}
    """For each issue, the probability that each place is the agreed one, or that none is: the BLANK's."""
    agreed: dict[int, int] = {}

    def update(self, changes: Iterable[tuple[Term, float]]) -> None:
        by_issue: dict[int, dict[int, float]] = {}
        for (issue, place), chance in changes:
            if chance >= _FAINT:
                by_issue.setdefault(issue, {})[place] = chance
        for issue, likely in by_issue.items():
            self.chances[issue] = chances = _after(self.chances.get(issue, {BLANK: 1.0}), likely)
            best = max(sorted(chances), key=chances.__getitem__)
            if chances[best] > chances.get(self.agreed.get(issue, BLANK), 0) + _STICKINESS:
                self.agreed[issue] = best
        self.agreed = {issue: place for issue, place in self.agreed.items() if place != BLANK}


def _after(before: Mapping[int, float], changes: Mapping[int, float]) -> dict[int, float]:
    kept = 1 - sum(changes.values())
    chances = {place: kept * before.get(place, 0) + changes.get(place, 0) for place in {*before, *changes}}
    return {place: chance for place, chance in chances.items() if chance >= 0.001}
