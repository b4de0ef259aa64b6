"""Plays the bot's turns. A turn is owed for as long as the game's row says so, so any process can play it."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Q

from negotiation.play.actions import make_move
from negotiation.play.models import Game, Seat
from negotiation.rules.stances import ReadingSummary

from .bot import View, next_turn

_PAUSE = timedelta(seconds=0.7)
"""An instant answer would cut off a person who writes in several short messages."""
_WAIT_FOR_READING = timedelta(seconds=4)
"""After this the bot plays without the newest reading, so that it never depends on the tracker."""


def games_owed_a_turn(now: datetime) -> list[int]:
    read = Q(game__progress__seq__gte=F("game__last_seq"))
    seats = (
        Seat.objects.of_bot()
        .filter(
            game__outcome="",
            game__paused_at=None,
            game__owed_by=F("role"),
            game__owed_since__lte=now - _PAUSE,
        )
        .filter(read | Q(game__owed_since__lte=now - _WAIT_FOR_READING))
    )
    return list(seats.values_list("game", flat=True))


def play_turn(game_id: int, now: datetime) -> None:
    seat = Seat.objects.of_bot().select_related("game").get(game=game_id)
    seen = seat.game
    if seen.owed_by != seat.role:
        return
    time_used = max(0, 1 - (seen.ends_at - now).total_seconds() / seen.rules.limits.game_seconds)
    reading = seen.readings.filter(seq__lte=seen.last_seq).last()
    summary = reading.summary if reading else ReadingSummary()
    turn = next_turn(View(seen.rules, seat.role, seat.own_preferences, seen.history(), time_used, summary))
    with transaction.atomic():
        game = Game.objects.select_for_update().get(id=game_id)
        # With another `last_seq` the turn is stale, or another process played it.
        if game.last_seq == seen.last_seq and not game.paused_at:
            seats = list(game.seats.all())
            for move in turn:
                make_move(game, seats, seat.role, move)
