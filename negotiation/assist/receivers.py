from typing import Any

from django.db import transaction
from django.dispatch import receiver

from negotiation.play import signals
from negotiation.play.models import Game

from . import waking
from .models import Progress


@receiver(signals.game_created)
def _track_game(game: Game, **kwargs: Any) -> None:
    Progress.objects.create(game=game)


@receiver(signals.event_stored)
def _wake_tracker(**kwargs: Any) -> None:
    transaction.on_commit(waking.wake)
