"""Reads formal proposals into the board."""

from collections.abc import Iterator, Sequence

from tracking.agreement.board import Board
from tracking.dialogue import Scenario, Turn, Value
from tracking.values import place_of, value_at


def read_agreement(scenario: Scenario, turns: Sequence[Turn], board: Board) -> Iterator[dict[str, Value]]:
    issues = scenario.issues
    for turn in turns:
        for number, issue in enumerate(issues):
            place = place_of(issue, (turn.proposal or {}).get(issue.name))
            if place is not None:
                board.stands.setdefault(turn.speaker, {})[number] = place
                if sum(stand.get(number) == place for stand in board.stands.values()) > 1:
                    board.agreed[number] = place
        yield {issues[n].name: value_at(issues[n], place) for n, place in sorted(board.agreed.items())}
