"""Stores a game that was played elsewhere. It is kept as it happened, so the rules are not asked."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from negotiation.rules.moves import Outcome
from negotiation.rules.preferences import PREFERENCES, Preferences
from negotiation.rules.scenario import Scenario, Terms

from . import signals
from .models import END, Event, Game, Seat


@dataclass(frozen=True)
class PastTurn:
    time: datetime
    role: str
    body: str | Terms
    """A message or a proposal."""


@dataclass(frozen=True)
class PastGame:
    uid: str
    scenario: Scenario
    preferences: dict[str, Preferences]
    turns: list[PastTurn]
    outcome: Outcome
    terms: Terms | None
    scores: dict[str, float | None]


@transaction.atomic
def store_past_game(past: PastGame) -> Game:
    times = [turn.time for turn in past.turns] or [timezone.now()]
    game = Game.objects.create(
        uid=past.uid,
        kind=Game.Kind.IMPORTED,
        scenario=past.scenario.model_dump(mode="json"),
        started_at=times[0],
        ends_at=times[-1],
        ended_at=times[-1],
        absence_limit=timedelta(0),
        last_seq=len(past.turns) + 1,
        outcome=past.outcome,
        terms=past.terms,
    )
    Seat.objects.bulk_create(
        Seat(game=game, role=role, preferences=PREFERENCES.dump_python(own), score=past.scores[role])
        for role, own in past.preferences.items()
    )
    events = []
    for seq, turn in enumerate(past.turns, 1):
        kind, field = ("say", "text") if isinstance(turn.body, str) else ("propose", "terms")
        events.append(
            Event(game=game, seq=seq, kind=kind, role=turn.role, data={field: turn.body}, time=turn.time)
        )
    ending = {"outcome": past.outcome.value, "terms": past.terms}
    events.append(Event(game=game, seq=game.last_seq, kind=END, data=ending, time=times[-1]))
    Event.objects.bulk_create(events)
    signals.game_created.send(Game, game=game)
    return game
