from django.db import models
from django.db.models import Q
from django.utils import timezone

from negotiation.play.models import Game


class Progress(models.Model):
    """How far the tracker has read a game. Whatever lies beyond is the work still owed."""

    game = models.OneToOneField(Game, models.CASCADE, primary_key=True, related_name="progress")
    seq = models.PositiveIntegerField(default=0, help_text="The last event that the tracker has seen.")
    version = models.CharField(max_length=100, blank=True)
    state = models.JSONField(null=True, help_text="The tracker's state. Only `version` can continue from it.")
    finished = models.BooleanField(default=False, help_text="The game has ended, and is read to its end.")
    retry_at = models.DateTimeField(null=True, help_text="Set when the tracker fails on this game.")

    class Meta:
        indexes = [models.Index(fields=["game"], condition=Q(finished=False), name="games_being_tracked")]

    def __str__(self) -> str:
        return f"Read to event {self.seq}"


class Reading(models.Model):
    game = models.ForeignKey(Game, models.CASCADE, related_name="readings", db_index=False)
    seq = models.PositiveIntegerField(help_text="The turn's event.")
    version = models.CharField(max_length=100)
    agreed = models.JSONField()
    breakdown = models.FloatField()
    warn = models.BooleanField()
    disclosures = models.JSONField()
    time = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["seq"]
        constraints = [models.UniqueConstraint(fields=["game", "seq"], name="one_reading_a_turn")]

    def __str__(self) -> str:
        return f"Reading of turn {self.seq}"
