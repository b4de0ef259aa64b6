"""The exact Pareto frontier and the Nash point, without listing every deal.

Scores are sums over issues, and dependencies form trees. Once an issue's value is fixed, the issues that
depend on it are independent of each other, and a sum of independent parts is only optimal if each part is. So
the frontier is built from the leaves up, merging frontiers and dropping what is dominated at each step.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from .preferences import Preferences
from .scenario import Issue, OptionIssue, Scenario, Terms
from .utility import points

_DECIMALS = 9  # Scores that agree this far are equal: the same sum in another order differs by float noise.


@dataclass(frozen=True)
class Deal:
    terms: Terms
    scores: tuple[float, float]
    """In the order of the scenario's roles."""


def frontier(scenario: Scenario, preferences: tuple[Preferences, Preferences]) -> list[Deal]:
    """One deal for each pair of scores that no deal improves on, from the first role's best to its worst."""

    def beneath(parent: str | None, given: Terms) -> list[Deal]:
        parts = [
            choices(issue, given)
            for issue in scenario.issues
            if (issue.depends_on if isinstance(issue, OptionIssue) else None) == parent
        ]
        # The short frontiers first, so that few deals are built on the way.
        return reduce(_merge, sorted(parts, key=len)) if parts else [Deal({}, (0, 0))]

    # An issue's dependants see only its own value, so their frontier is shared by all its parent's values.
    known: dict[tuple[str, str], list[Deal]] = {}

    def choices(issue: Issue, given: Terms) -> list[Deal]:
        deals = []
        for value in issue.values:
            terms: Terms = {issue.name: value}
            first, second = (points(issue, own, given | terms) for own in preferences)
            own = Deal(terms, (first, second))
            if isinstance(value, str):
                if (issue.name, value) not in known:
                    known[issue.name, value] = beneath(issue.name, terms)
                deals += [_join(own, rest) for rest in known[issue.name, value]]
            else:
                deals.append(own)
        return [deals[i] for i in _undominated(_scores(deals))]

    return beneath(None, {})


def nash_point(scenario: Scenario, frontier: list[Deal]) -> Deal | None:
    """The deal with the largest product of gains over no deal, or None if every deal costs someone."""
    gains = (_scores(frontier) - [role.no_deal_score for role in scenario.roles]).round(_DECIMALS)
    rational = np.flatnonzero(gains.min(axis=1) >= 0)
    return frontier[rational[gains[rational].prod(axis=1).argmax()]] if rational.size else None


def _merge(left: list[Deal], right: list[Deal]) -> list[Deal]:
    sums = (_scores(left)[:, None] + _scores(right)[None, :]).reshape(-1, 2)
    return [_join(left[i // len(right)], right[i % len(right)]) for i in _undominated(sums)]


def _join(a: Deal, b: Deal) -> Deal:
    return Deal(a.terms | b.terms, (a.scores[0] + b.scores[0], a.scores[1] + b.scores[1]))


def _scores(deals: list[Deal]) -> NDArray[np.float64]:
    return np.array([deal.scores for deal in deals], dtype=np.float64)


def _undominated(scores: NDArray[np.float64]) -> list[int]:
    first, second = scores.round(_DECIMALS).T
    order = np.lexsort((-second, -first))
    best_so_far = np.maximum.accumulate(second[order])
    return [int(order[0]), *order[1:][best_so_far[1:] > best_so_far[:-1]].tolist()]
