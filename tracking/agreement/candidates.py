"""The values that the model weighs.

Each issue has a blank, which stands for "nothing agreed". A few options are always candidates, since they
may be named in other words. Any other value becomes one when it is mentioned, and only the latest are kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from tracking.agreement.clues import Clues
from tracking.dialogue import Issue, Scenario

BLANK = -1
_MOST = 10

Term = tuple[int, int]
"""An issue, and a place or BLANK."""


@dataclass
class Candidate:
    issue: int
    place: int
    start: int = -1
    """The turn that brought it up, within the run of turns being read; -1 if it was there before."""
    end: int | None = None

    def is_live(self, turn: int) -> bool:
        return self.start <= turn and (self.end is None or turn < self.end)


def has_few_options(issue: Issue) -> bool:
    return 0 < len(issue.options) <= _MOST


def first_terms(scenario: Scenario) -> list[Term]:
    return [
        (number, place)
        for number, issue in enumerate(scenario.issues)
        for place in range(BLANK, len(issue.options) if has_few_options(issue) else 0)
    ]


def follow(terms: Sequence[Term], turns: Sequence[Clues]) -> tuple[list[Candidate], list[int]]:
    """All the candidates in a run of turns, `terms` first; and which are left after it, stalest first."""
    candidates = [Candidate(*term) for term in terms]
    live = {term: n for n, term in enumerate(terms)}
    for turn, clues in enumerate(turns):
        for issue in dict.fromkeys(issue for issue, _ in clues.values):
            for term in [term for term in clues.values if term[0] == issue][-_MOST:]:
                if term not in live:
                    live[term] = len(candidates)
                    candidates.append(Candidate(*term, start=turn))
                live[term] = live.pop(term)
            for term in [term for term in live if term[0] == issue and term[1] != BLANK][:-_MOST]:
                candidates[live.pop(term)].end = turn
    return candidates, list(live.values())
