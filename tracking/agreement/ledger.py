"""Remembers which turns put each value forward, and which settled it."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel

from tracking.dialogue import Offer, Scenario
from tracking.values import value_at


class _Standing(NamedTuple):
    speaker: int
    issue: int
    place: int
    turn: int


class Ledger(BaseModel):
    """Issues are positions in the scenario, values are places, and turns are counted from 0."""

    turns: int = 0
    agreed: dict[int, int] = {}
    settled_by: dict[int, list[int]] = {}
    standing: list[_Standing] = []

    def note(
        self,
        speaker: int,
        agreed: Mapping[int, int],
        offers: Mapping[int, int],
        dropped: Collection[int] = (),
    ) -> None:
        """Takes in a turn: the state after it, what it put forward, and the issues that it backed off."""
        changed = {issue for issue, _ in agreed.items() ^ self.agreed.items()}
        for issue in changed:
            self.settled_by.pop(issue, None)
            if issue in agreed:
                taken_up = [o.turn for o in self.standing if (o.issue, o.place) == (issue, agreed[issue])]
                self.settled_by[issue] = [*taken_up, self.turns]
        self.standing = [
            offer
            for offer in self.standing
            if offer.issue not in changed
            and not (offer.speaker == speaker and (offer.issue in offers or offer.issue in dropped))
        ]
        self.standing += [
            _Standing(speaker, issue, place, self.turns)
            for issue, place in sorted(offers.items())
            if agreed.get(issue) != place
        ]
        self.agreed = dict(agreed)
        self.turns += 1

    def show(self, scenario: Scenario) -> dict[str, Any]:
        """The board's part of a Reading."""
        issues = scenario.issues
        return {
            "agreed": {issues[n].name: value_at(issues[n], at) for n, at in sorted(self.agreed.items())},
            "settled_by": {issues[n].name: turns for n, turns in sorted(self.settled_by.items())},
            "put_forward": [
                Offer(
                    issue=issues[offer.issue].name,
                    value=value_at(issues[offer.issue], offer.place),
                    speaker=scenario.roles[offer.speaker],
                    turn=offer.turn,
                )
                for offer in self.standing
            ],
        }
