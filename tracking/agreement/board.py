"""Where the talks stand on each issue, and how a move changes that."""

from typing import Self

from pydantic import BaseModel

from tracking.agreement.moves import Move
from tracking.dialogue import Scenario

_PATIENCE = 3
"""After this many of the partner's turns without an answer, a bare "ok" is about something else."""


class Side(BaseModel):
    """Issues are positions in the scenario, and values are places."""

    stands: dict[int, int] = {}
    """The values that this side has put forward or agreed to, and stands by."""
    unanswered: list[int] = []
    """The issues on which it most recently put something forward."""
    ignored: int = 0
    """How many turns others have taken since then."""
    package: list[int] = []
    """The issues on which it stands only if it gets them all."""

    def drop(self, issue: int) -> None:
        self.stands.pop(issue, None)
        self.close(issue)

    def close(self, issue: int) -> None:
        self.unanswered = [other for other in self.unanswered if other != issue]


class Board(BaseModel):
    sides: list[Side]
    agreed: dict[int, int] = {}
    topic: dict[int, int | None] = {}
    """The issues last mentioned, each with the place last named for it."""

    @classmethod
    def empty(cls, scenario: Scenario) -> Self:
        return cls(sides=[Side() for _ in scenario.roles])

    def play(self, speaker: int, move: Move) -> None:
        me = self.sides[speaker]
        partners = [side for side in self.sides if side is not me]
        self._retreat(me, move)

        offers = {issue: place for issue, place in move.offers.items() if place is not None}
        package = set(move.package)
        for partner in partners:
            covered = _covered(move, partner)
            offers = {issue: partner.stands[issue] for issue in covered} | offers
            if move.assent == "conditional":
                package |= covered
        for issue, place in move.offers.items():
            if place is None:
                me.drop(issue)
        for issue, places in move.choices.items():
            if me.stands.get(issue) not in places:
                me.drop(issue)

        asks = {
            issue for issue, place in offers.items() if all(p.stands.get(issue) != place for p in partners)
        }
        held_back = package if package & asks or move.open_condition else set()
        me.stands.update(offers)
        me.package = sorted(held_back) or [issue for issue in me.package if issue not in offers]
        for partner in partners:
            self._settle(me, partner, offers.keys() - held_back, move)
            _note_answer(partner, move, offers)

        pending = [issue for issue in offers if issue in held_back or self.agreed.get(issue) != offers[issue]]
        if pending:
            earlier = me.unanswered if me.ignored == 0 else []
            me.unanswered, me.ignored = sorted({*earlier, *pending}), 0

    def _retreat(self, me: Side, move: Move) -> None:
        """Applies what the speaker takes back. To refuse an agreed value outright is to withdraw from it."""
        if move.withdraws_all:
            self.agreed.clear()
            me.stands, me.unanswered = {}, []
        named = {(issue, place) for issue, place in move.refused if place is not None}
        for issue, place in move.withdrawn | named:
            if place is not None and move.offers.get(issue) == place:
                continue
            if place in (None, me.stands.get(issue)):
                me.drop(issue)
            if place in (None, self.agreed.get(issue)):
                self.agreed.pop(issue, None)

    def _settle(self, me: Side, partner: Side, issues: set[int], move: Move) -> None:
        matching = {issue for issue, place in me.stands.items() if partner.stands.get(issue) == place}
        settled = issues & matching
        if settled.intersection(partner.package) and matching.issuperset(partner.package):
            settled.update(partner.package)  # the condition is met
            partner.package = []
        for issue in settled:
            self.agreed[issue] = me.stands[issue]
            me.close(issue)
            partner.close(issue)


def _contested(move: Move, partner: Side) -> set[int]:
    """The partner's issues that the move turns down, or answers with something else."""
    contested = {
        issue for issue, place in move.refused | move.withdrawn if place in (None, partner.stands.get(issue))
    }
    contested |= {issue for issue, place in move.offers.items() if place != partner.stands.get(issue)}
    contested |= {issue for issue, places in move.choices.items() if partner.stands.get(issue) not in places}
    return contested & partner.stands.keys()


def _covered(move: Move, partner: Side) -> set[int]:
    """The partner's values that the move assents to without naming them."""
    contested = _contested(move, partner)
    covered = move.accepted & partner.stands.keys()
    counters = not contested.isdisjoint(partner.unanswered)
    echoes = any(
        partner.stands.get(issue) == place
        for issue, place in move.offers.items()
        if issue in partner.unanswered
    )
    weak = move.assent == "weak" and not (counters or echoes or move.accepted or move.refusal)
    if weak or move.assent == "conditional" or (move.assent == "clear" and not move.refusal):
        covered.update(partner.unanswered)
    return covered - contested


def _note_answer(partner: Side, move: Move, offers: dict[int, int]) -> None:
    partner.ignored = min(partner.ignored + 1, _PATIENCE)
    if move.refusal or partner.ignored == _PATIENCE:
        partner.unanswered = []
    for issue in _contested(move, partner) | offers.keys():
        partner.close(issue)
