"""Adds each turn's chances up into what is agreed, and remembers what stands put forward."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel

from tracking.dialogue import Offer, Scenario
from tracking.text.links import BLANK
from tracking.values import value_at

FAINT = 0.03
"""A change less likely than this is ignored, so that a long game's idle turns can't wear a belief down."""
_STICKINESS = 0.1
"""How far the chance of a value on the board may fall below the threshold, so that it doesn't flicker."""


class _Standing(NamedTuple):
    speaker: int
    issue: int
    place: int
    turn: int


class Board(BaseModel):
    """Issues are positions in the scenario, values are places, and turns are counted from 0."""

    turns: int = 0
    chances: dict[int, dict[int, float]] = {}
    """For each issue, the probability that each place is the agreed one."""
    agreed: dict[int, int] = {}
    settled_by: dict[int, list[int]] = {}
    standing: list[_Standing] = []

    def believe(self, changes: Mapping[int, Mapping[int, float]], threshold: float) -> dict[int, int]:
        """Takes in the chance of each issue's changing to each place, and returns what is then agreed."""
        agreed = dict(self.agreed)
        for issue, likely in changes.items():
            before, kept = self.chances.get(issue, {}), 1 - sum(likely.values())
            after = {
                place: kept * before.get(place, 0) + likely.get(place, 0)
                for place in sorted({*before, *likely})
            }
            chances = self.chances[issue] = {
                p: chance for p, chance in after.items() if chance >= 0.001 and p != BLANK
            }
            best = max(chances, key=chances.__getitem__, default=BLANK)
            if chances.get(best, 0) >= threshold:
                agreed[issue] = best
            elif chances.get(agreed.get(issue, BLANK), 0) < threshold - _STICKINESS:
                agreed.pop(issue, None)
        return agreed

    def note(self, speaker: int, agreed: Mapping[int, int], offers: Mapping[int, int]) -> list[int]:
        """Takes in the state after a turn and what it put forward, where BLANK takes an offer back.

        Returns the issues on which the speaker only repeated a value that the partner contests.
        """
        repeated = [
            own.issue
            for own in self.standing
            if own.speaker == speaker and offers.get(own.issue) == own.place
            if any(other.issue == own.issue and other.place != own.place for other in self.standing)
        ]
        changed = {issue for issue, _ in agreed.items() ^ self.agreed.items()}
        for issue in changed:
            self.settled_by.pop(issue, None)
            if issue in agreed:
                taken_up = [o.turn for o in self.standing if (o.issue, o.place) == (issue, agreed[issue])]
                self.settled_by[issue] = [*taken_up, self.turns]
        self.standing = [
            offer
            for offer in self.standing
            if offer.issue not in changed and not (offer.speaker == speaker and offer.issue in offers)
        ]
        self.standing += [
            _Standing(speaker, issue, place, self.turns)
            for issue, place in sorted(offers.items())
            if place not in (BLANK, agreed.get(issue))
        ]
        self.agreed = dict(agreed)
        self.turns += 1
        return repeated

    def show(self, scenario: Scenario) -> dict[str, Any]:
        """The board's part of a Reading."""
        issues, roles = scenario.issues, scenario.roles
        return {
            "agreed": {
                issues[n].name: value_at(issues[n], at, roles) for n, at in sorted(self.agreed.items())
            },
            "settled_by": {issues[n].name: turns for n, turns in sorted(self.settled_by.items())},
            "put_forward": [
                Offer(
                    issue=issues[n].name,
                    value=value_at(issues[n], place, roles),
                    speaker=roles[speaker],
                    turn=turn,
                )
                for speaker, n, place, turn in self.standing
            ],
        }
