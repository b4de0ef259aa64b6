"""Where the talks stand on each issue, and how a move changes that."""

from typing import Self

from pydantic import BaseModel

from tracking.agreement.rules.moves import Move
from tracking.dialogue import Scenario

_PATIENCE = 3
"""After this many turns by others without an answer, a bare "ok" is about something else."""

_LAPSE = 8
"""A value that was turned down no longer stands once this many turns pass without its being repeated."""


class Side(BaseModel):
    """Issues are positions in the scenario, and values are places."""

    stands: dict[int, int] = {}
    """The values that this side has put forward or agreed to, and stands by."""
    rebuffed: dict[int, int] = {}
    """For those of them that were turned down, how many turns ago."""
    unanswered: list[int] = []
    """The issues on which it most recently put something forward."""
    ignored: int = 0
    """How many turns others have taken since then."""
    package: list[int] = []
    """The issues on which it stands only if it gets them all."""

    def drop(self, issue: int) -> None:
        self.stands.pop(issue, None)
        self.rebuffed.pop(issue, None)
        self.close(issue)

    def close(self, issue: int) -> None:
        self.unanswered = [other for other in self.unanswered if other != issue]


class Board(BaseModel):
    sides: list[Side]
    agreed: dict[int, int] = {}
    just_said: list[int] = []
    """The issues on which the last turn, if it was a message, spoke for the agreed value."""
    topic: dict[int, int | None] = {}
    """The issues last mentioned, each with the place last named for it."""

    @classmethod
    def empty(cls, scenario: Scenario) -> Self:
        return cls(sides=[Side() for _ in scenario.roles])

    def play(self, speaker: int, move: Move) -> None:
        me = self.sides[speaker]
        partners = [side for side in self.sides if side is not me]
        self._lapse()
        self._retreat(me, move)

        # An assent puts the partner's own values forward, so one test settles both: the values match.
        echoes = {i for i in move.remarks if any(p.stands.get(i) == move.offers.get(i) for p in partners)}
        offers = {i: place for i, place in move.offers.items() if place is not None and i not in echoes}
        package = set(move.package)
        for partner in sorted(partners, key=lambda side: side.ignored)[:1]:
            covered = _covered(move, partner)
            offers = {issue: partner.stands[issue] for issue in covered} | offers
            if move.assent == "conditional":
                package |= covered
        asks = {issue for issue in offers if all(p.stands.get(issue) != offers[issue] for p in partners)}
        held_back = package if package & asks or move.open_condition else set()

        me.stands.update(offers)
        me.rebuffed = {issue: age for issue, age in me.rebuffed.items() if issue not in offers}
        me.package = sorted(held_back) or [issue for issue in me.package if issue not in offers]
        for partner in partners:
            contested = _contested(move, partner)
            self._settle(me, partner, offers.keys() - held_back, contested)
            self._note_answer(partner, move, contested, set(offers))

        self.just_said = (
            [] if move.formal else sorted(i for i, _ in move.offers.items() & self.agreed.items())
        )
        pending = {issue for issue in offers if issue in held_back or self.agreed.get(issue) != offers[issue]}
        if pending:
            earlier = me.unanswered if me.ignored == 0 else []
            me.unanswered, me.ignored = sorted({*earlier, *pending} - move.floors), 0

    def _lapse(self) -> None:
        for side in self.sides:
            side.rebuffed = {issue: age + 1 for issue, age in side.rebuffed.items()}
            for issue in [issue for issue, age in side.rebuffed.items() if age > _LAPSE]:
                side.drop(issue)

    def _retreat(self, me: Side, move: Move) -> None:
        """Applies what the speaker takes back, or no longer stands by."""
        if move.retracts == "everything":
            self.agreed.clear()
        for issue in {"nothing": [], "latest": me.unanswered, "everything": list(me.stands)}[move.retracts]:
            me.drop(issue)
        # A flat no to the agreed value just spoken for, with another in its place, withdraws in words too.
        disowned = {(issue, None) for issue in self.just_said if move.refusal and issue in move.offers}
        for issue, place in move.withdrawn | disowned:
            if place in (None, self.agreed.get(issue)) and move.offers.get(issue) != self.agreed.get(issue):
                self.agreed.pop(issue, None)
        for issue, place in list(me.stands.items()):
            turned_down = (issue, place) in move.refused and self.agreed.get(issue) != place
            taken_back = (issue, place) in move.withdrawn or (issue, None) in move.withdrawn
            moved_on = move.offers.get(issue, place) is None or place not in move.choices.get(issue, {place})
            if turned_down or taken_back or moved_on:
                me.drop(issue)

    def _settle(self, me: Side, partner: Side, issues: set[int], contested: set[int]) -> None:
        matching = {issue for issue, place in me.stands.items() if partner.stands.get(issue) == place}
        settled = issues & matching
        if contested.intersection(partner.package):
            settled.difference_update(partner.package)
        elif settled.intersection(partner.package) and matching.issuperset(partner.package):
            settled.update(partner.package)  # the condition is met
            partner.package = []
        for issue in settled:
            self.agreed[issue] = me.stands[issue]
            for side in (me, partner):
                side.close(issue)
                side.rebuffed.pop(issue, None)

    def _note_answer(self, partner: Side, move: Move, contested: set[int], answered: set[int]) -> None:
        if move.refusal or move.regret:
            contested = contested.union(partner.unanswered)
        for issue in contested:
            if self.agreed.get(issue) != partner.stands[issue]:
                partner.rebuffed.setdefault(issue, 0)
        partner.ignored = min(partner.ignored + 1, _PATIENCE)
        if partner.ignored == _PATIENCE or contested:
            partner.unanswered = []
        for issue in answered:
            partner.close(issue)


def _contested(move: Move, partner: Side) -> set[int]:
    """The partner's issues that the move turns down, or answers with something else."""
    against = move.refused | move.withdrawn
    return {
        issue
        for issue, place in partner.stands.items()
        if (issue, place) in against
        or ((issue, None) in against and issue not in move.offers)
        or move.offers.get(issue, place) != place
        or place not in move.choices.get(issue, {place})
    }


def _covered(move: Move, partner: Side) -> set[int]:
    """The partner's values that the move assents to, with or without naming them."""
    contested = _contested(move, partner)
    covered = move.accepted & partner.stands.keys()
    if move.assent == "weak":
        # Before a word on any of the partner's terms, "ok" is only a way to begin.
        names_terms = move.accepted or not (contested | move.offers.keys()).isdisjoint(partner.unanswered)
        assents = not names_terms and not move.refusal and not move.regret and partner.ignored == 0
    else:
        assents = move.assent != "none" and not move.refusal
    if assents:
        covered.update(partner.unanswered)
    return covered - contested
